"""The options that say how to read files, for every command that takes some."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _option(kind: Any, name: str, metavar: str | None, text: str) -> inspect.Parameter:
    annotation = Annotated[kind, Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)]
    default = False if kind is bool else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_TEXT, _TEXTS = str | None, list[str] | None
_OPTIONS = (
    _option(_TEXT, "id", "COLUMN", "The column of sample ids."),
    _option(_TEXT, "farm", "COLUMN", "The column of farms or sites."),
    _option(_TEXT, "date", "COLUMN", "The column of sampling dates."),
    _option(_TEXT, "cultivar", "COLUMN", "The column of cultivars."),
    _option(_TEXT, "age", "COLUMN", "The column of ages in days."),
    _option(_TEXTS, "reference", "COLUMN", "A column of lab values; no other is then new. Repeats."),
    _option(_TEXTS, "field", "COLUMN", "A column to keep as text about the sample. Repeats."),
    _option(_TEXTS, "scan_field", "COLUMN", "A column to keep as text about each scan. Repeats."),
    _option(_TEXTS, "set", "FIELD=VALUE", "Give every row this value. Repeats."),
    _option(_TEXT, "unit", "nm|cm-1", "The unit of the axis."),
    _option(_TEXT, "signal", "NAME", "absorbance, reflectance, transmittance, kubelka-munk, counts or other."),
    _option(list[float] | None, "detector_join", "NM", "Where the next detector starts. Repeats."),
    _option(_TEXT, "date_order", "dmy|mdy", "How to read a date such as 01/02/2024."),
    _option(_TEXT, "id_prefix", "TEXT", "Put this before every id. It may hold {file} or {sheet}."),
    _option(bool, "distinct_rows", None, "Rows with one id are different samples."),
    _option(bool, "skip_bad_rows", None, "Take the good rows, and list the others."),
    _option(_TEXT, "reader", "NAME:ARGS", "Use this reader, whatever the files look like."),
    _option(_TEXT, "encoding", "NAME", "For text that is not UTF-8, UTF-16 or cp1252."),
    _option(_TEXT, "sheet", "NAME", "Read only this worksheet."),
    _option(_TEXT, "decimal", "point|comma", "The decimal mark."),
    _option(_TEXT, "layout", "rows|columns", "Whether a scan is a row or a column."),
    _option(float | None, "axis_factor", "NUMBER", "Multiply the axis, as for MilkoScan pins."),
    _option(Path | None, "mask", "FILE", "The pixels of a cube to average."),
    _option(_TEXT, "block", "NAME", "Which spectrum to read, where a file has several kinds."),
)


def with_reading_options(
    function: Callable[..., None], *, without: tuple[str, ...] = ()
) -> Callable[..., None]:
    """Add the options to a command, whose parameter `reading` gets them as keywords for the Python call."""
    own = inspect.signature(function)
    added = [option for option in _OPTIONS if option.name not in (*without, *own.parameters)]

    @wraps(function)
    def run(**arguments: Any) -> None:
        reading = {option.name: arguments.pop(option.name) for option in added}
        function(**arguments, reading=reading)

    parameters = [*(one for one in own.parameters.values() if one.name != "reading"), *added]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
