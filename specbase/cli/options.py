"""Options that several commands take, each declared once."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DEFAULT_LIBRARY = Path("specbase-library")
ONLY_FOR_STORING = ("reference", "field", "scan_field", "detector_join")
"""The reading options that mean nothing to a command which stores no scans."""

LibraryPath = Annotated[
    Path, Option("--library", "-L", envvar="SPECBASE_LIBRARY", metavar="DIR", help="The library's folder.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Where = Annotated[
    list[str] | None,
    Option("--where", metavar="TEST", help="Such as farm=A/B, date=2020-09..2021-03 or 'age>=60'. Repeats."),
]
AsOf = Annotated[
    str | None, Option("--as-of", metavar="REVISION", help="Read an earlier revision or snapshot.")
]
Constituents = Annotated[
    list[str] | None, Option("--constituent", "-c", metavar="NAME", help="Repeats. The default is all.")
]
Instrument = Annotated[
    str | None, Option("--instrument", metavar="NAME", help="Needed where the samples span several.")
]
Seed = Annotated[int, Option("--seed", min=0, help="Fixes every random choice.")]
Pretreat = Annotated[
    list[str] | None,
    Option(
        "--pretreat",
        metavar="CHAIN",
        help="The default is snv+detrend+gap:1,5,5,1; none for nothing. Repeats add alternatives to the grid.",
    ),
]
RecipeFile = Annotated[
    Path | None, Option("--recipe", metavar="FILE.toml", help="Read the methods from a file.")
]
KeepTogether = Annotated[
    list[str] | None,
    Option("--keep-together", metavar="FIELD", help="Never split samples that share this field. Repeats."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write the table as .csv or .xlsx.")
]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE.html", help="Write a report that works offline.")
]
Models = Annotated[
    list[str] | None, Option("--model", metavar="MODEL", help="The default is mpls. Repeats compare models.")
]
OptionalSeed = Annotated[
    int | None, Option("--seed", min=0, help="Fixes every random choice. The default is 0.")
]
SampleIds = Annotated[list[str] | None, Option("--sample", metavar="ID", help="A library sample. Repeats.")]
ModelName = Annotated[str, Argument(metavar="NAME", help="A stored model; NAME@2 is its second version.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, help="Cores to use. The default is all.")]
