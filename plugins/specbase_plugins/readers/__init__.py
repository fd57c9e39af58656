"""The built-in readers."""

from specbase.plugin import Method, hookimpl
from specbase_plugins.readers.table import Table


@hookimpl
def specbase_methods() -> list[type[Method]]:
    return [Table]
