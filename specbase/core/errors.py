"""Errors that are shown to the user as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice


class SpecbaseError(Exception):
    """A refusal. Its message names the cause and says what to do."""


class InputError(SpecbaseError, ValueError):
    """A file, option or array cannot be used. Nothing was changed."""


class SpectrumError(InputError):
    """One spectrum cannot be used. A caller that knows the row's sample id puts that in the message."""

    def __init__(self, row: int, reason: str) -> None:
        super().__init__(row, reason)
        self.row, self.reason = row, reason

    def __str__(self) -> str:
        return f"Spectrum {self.row + 1} {self.reason}"


class DamageError(SpecbaseError):
    """Stored data is missing or does not match its checksum."""


class PluginError(SpecbaseError):
    """A plugin broke its contract."""


def name_some(names: Iterable[object], most: int = 8) -> str:
    """List the first few names, and count the rest."""
    remaining = iter(names)
    shown = ", ".join(str(name) for name in islice(remaining, most))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden} more" if hidden else shown


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The refusal of a misspelt name, with the nearest match and the choices."""
    choices = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(name.casefold(), choices, n=1)
    hint = f" Did you mean '{choices[nearest[0]]}'?" if nearest else ""
    listing = f"Choose from: {name_some(choices.values(), 30)}." if choices else "There are none."
    return InputError(f"Unknown {what} '{name}'.{hint} {listing}")
