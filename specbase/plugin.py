"""All that a plugin may import, built-in or not."""

from specbase.core import limits
from specbase.core.arrays import Floats, Indices, Mask, State, Texts
from specbase.core.errors import InputError, name_some
from specbase.core.feedback import note
from specbase.core.hook import hookimpl
from specbase.core.method import Method
from specbase.core.reader import Batch, Reader
from specbase.core.spectra import Signal, Spectra, Unit, same_axis

__all__ = [
    "Batch",
    "Floats",
    "Indices",
    "InputError",
    "Mask",
    "Method",
    "Reader",
    "Signal",
    "Spectra",
    "State",
    "Texts",
    "Unit",
    "hookimpl",
    "limits",
    "name_some",
    "note",
    "same_axis",
]
