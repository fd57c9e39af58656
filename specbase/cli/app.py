"""The `specbase` command."""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from specbase import __version__
from specbase.cli import commands

# Plain help, because importing rich would triple the time that --help takes.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"specbase {__version__}")
        raise typer.Exit


@app.callback()
def specbase(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A spectral library and calibration tool for NIR and MIR labs. Start with `specbase demo`."""


for _module in pkgutil.iter_modules(commands.__path__):
    import_module(f"{commands.__name__}.{_module.name}").register(app)


def main() -> None:
    # Wildcards are expanded by the import itself; Click would also expand `--where` text on Windows.
    app(prog_name="specbase", windows_expand_args=False)
