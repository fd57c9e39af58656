"""What a user can say about the files to read."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from specbase.core.document import Record
from specbase.core.errors import InputError, unknown_name
from specbase.core.spectra import Signal, Unit
from specbase.store.cells import assignments

READER_OPTIONS = ("encoding", "sheet", "decimal", "layout", "axis_factor", "mask", "block")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | float | int) else value


def _lower(value: Any) -> Any:
    return re.sub(r"^(?:1/cm|cm\^-1|cm⁻¹)$", "cm-1", value.strip().lower()) if isinstance(value, str) else value


Headers = Annotated[tuple[str, ...], BeforeValidator(_listed)]
_ANY_CASE = BeforeValidator(_lower)


class ReadOptions(Record):
    """How to read files, whether or not they are stored. Each is named as its command-line option."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    id: str | None = None
    farm: str | None = None
    date: str | None = None
    cultivar: str | None = None
    age: str | None = None
    reference: Headers = ()
    field: Headers = ()
    scan_field: Headers = ()
    set: Annotated[Mapping[str, str], BeforeValidator(assignments)] = Field(default_factory=dict)
    unit: Annotated[Unit | None, _ANY_CASE] = None
    signal: Annotated[Signal | None, _ANY_CASE] = None
    detector_join: Annotated[tuple[float, ...], BeforeValidator(_listed)] = ()
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, _ANY_CASE] = None
    id_prefix: str = ""
    distinct_rows: bool = False
    skip_bad_rows: bool = False
    reader: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: Annotated[Literal["point", "comma"] | None, _ANY_CASE] = None
    layout: Annotated[Literal["rows", "columns"] | None, _ANY_CASE] = None
    axis_factor: float | None = None
    mask: Path | None = None
    block: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Options from keywords, where None means not given."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] == "extra_forbidden":
                raise unknown_name("option", name, cls.model_fields) from error
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            raise InputError(
                f"--{name.replace('_', '-')} {problem['input']} cannot be used. {reason}."
            ) from error


class ImportOptions(ReadOptions):
    """How to store what was read."""

    instrument: str | None = None
    join_on: str | None = None
    pair_by_row: bool = False
    rescan: bool = False
    amend: bool = False
    dry_run: bool = False
    reason: str = ""
