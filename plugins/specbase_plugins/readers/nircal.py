"""BUCHI NIRCal projects, which share the .nir extension with FOSS."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from specbase.plugin import Batch, InputError, Reader


class Nircal(Reader):
    """Recognises a BUCHI NIRCal project, and says how to export it."""

    name: ClassVar[str] = "nircal"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(b"NIRCAL Project File")

    def read(self, path: Path) -> Iterator[Batch]:
        raise InputError(
            f"{path} is a BUCHI NIRCal project, whose format is not published. "
            "Export its spectra from NIRCal as JCAMP-DX or as a table, and import that."
        )
