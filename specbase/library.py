"""The library, as Python users and the command line see it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from specbase.core.arrays import Texts
from specbase.core.errors import InputError
from specbase.core.selection import Selection
from specbase.core.spectra import Spectra
from specbase.store import selecting
from specbase.store.models import Store
from specbase.store.selecting import Names
from specbase.store.status import Status, status_of
from specbase.store.view import AsOf
from specbase.store.where import Where

if TYPE_CHECKING:
    from specbase.importing.report import ImportReport
    from specbase.importing.sources import Paths


class Library:
    """A folder of samples, scans and lab values. No file stays open between calls.

    `Library(path)` does not look at the folder, and its first import makes the library if there is none.
    """

    def __init__(self, path: Path | str) -> None:
        self.store = Store(path)

    @classmethod
    def create(cls, path: Path | str) -> Self:
        library = cls(path)
        if not library.store.create():
            raise InputError(
                f"There is a library at {library.path} already. Open it, or choose another folder."
            )
        return library

    @classmethod
    def open(cls, path: Path | str) -> Self:
        library = cls(path)
        library.store.check()
        return library

    def __repr__(self) -> str:
        return f"<Library at {self.path}>"

    @property
    def path(self) -> Path:
        return self.store.path

    def import_files(self, paths: "Paths", **options: Any) -> "ImportReport":
        """Import files, folders or wildcards as one revision. The keywords are the command's options."""
        from specbase.importing.options import ImportOptions
        from specbase.importing.plan import import_files

        return import_files(self.store, paths, ImportOptions.of(options))

    def select(
        self,
        where: Where = (),
        constituents: Names = None,
        instrument: str | None = None,
        as_of: AsOf = None,
        analysed: bool = False,
        ids: Names = None,
    ) -> Selection:
        """Scanned samples of one instrument that are not excluded; if `analysed`, only those with a value."""
        with self.store.reading(as_of) as view:
            return selecting.select(view, where, constituents, instrument, analysed, ids)

    def scans(
        self, where: Where = (), instrument: str | None = None, as_of: AsOf = None
    ) -> tuple[Texts, Spectra]:
        """Every single scan of the samples that `select` gives, with its sample's id."""
        with self.store.reading(as_of) as view:
            return selecting.each_scan(view, where, instrument)

    def exclusions(self, as_of: AsOf = None) -> dict[str, str]:
        """The excluded samples, each with its reason."""
        with self.store.reading(as_of) as view:
            return view.exclusions()

    def status(self, where: Where = (), as_of: AsOf = None) -> Status:
        with self.store.reading(as_of) as view:
            return status_of(view, where)
