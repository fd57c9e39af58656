"""A spectral library and calibration tool for NIR and MIR labs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specbase.core.errors import InputError, SpecbaseError
    from specbase.core.spectra import Spectra
    from specbase.library import Library
    from specbase.methods.recipe import Recipe

__version__ = "0.1.0"
__all__ = ["InputError", "Library", "Recipe", "SpecbaseError", "Spectra"]

_HOMES = {
    "InputError": "specbase.core.errors",
    "Library": "specbase.library",
    "Recipe": "specbase.methods.recipe",
    "SpecbaseError": "specbase.core.errors",
    "Spectra": "specbase.core.spectra",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `specbase --help` does not wait for NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'specbase' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
