"""Options that several commands take, each declared once."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_LIBRARY = Path("specbase-library")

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
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, help="Cores to use. The default is all.")]
