"""Digests of catalogue rows, since SQLite does not notice a changed value."""

import getpass
import hashlib
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import TypeVar

from specbase.store.tables import Row, Sealed

AnySealed = TypeVar("AnySealed", bound=Sealed)

_ROWS_AT_ONCE = 20_000


def digest_of(rows: Iterable[Row]) -> str:
    """The sha256 of the rows as compact ASCII JSON arrays, each followed by a comma."""
    digest = hashlib.sha256()
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        text = json.dumps(some, separators=(",", ":"), default=repr)
        digest.update(f"{text[1:-1]},".encode())
    return digest.hexdigest()


def seal_of(row: Row, parts: Iterable[str] = ()) -> str:
    """The digest of a sealed row, after its own first column, and of the digests of what it added."""
    return digest_of([(*row[1:], *parts)])


def sealed(record: AnySealed, parts: Iterable[str] = ()) -> AnySealed:
    """The record with its time, user and digest."""
    stamped = record.but(created=datetime.now(UTC).isoformat(timespec="seconds"), user=_user())
    return stamped.but(digest=seal_of(stamped.row(), parts))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container or a service may run under no name
        return "unknown"
