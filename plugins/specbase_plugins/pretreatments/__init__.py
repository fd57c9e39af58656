"""The built-in pretreatments."""

from specbase.plugin import Method, hookimpl


@hookimpl
def specbase_methods() -> list[type[Method]]:
    return []
