"""Decodes the data tables of JCAMP-DX: plain numbers (AFFN, PAC) and the compressed forms SQZ, DIF and DUP.

In the compressed forms a letter stands for a number's sign and first digit. It also says whether the
number is a value (SQZ), a difference from the last value (DIF), or a count of repeats (DUP).
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from specbase.plugin import Floats

_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_AFFN_TOKEN = re.compile(rf"{_PLAIN}(?:[Ee][+-]?[0-9]+)?|[^\s,;]")
_ASDF_TOKEN = re.compile(rf"{_PLAIN}(?:[Ee][+-][0-9]+)?|[@%A-Za-s][0-9]*\.?[0-9]*|[^\s,;]")
# E and e may be exponents, but not twice in a number or at its start.
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]|[Ee][0-9]*[Ee]|\s[Ee]")


def _first_digits(zero: str, positive: str, negative: str = "") -> dict[str, str]:
    digits = {letter: str(digit) for digit, letter in enumerate(positive, 1)}
    digits |= {letter: f"-{digit}" for digit, letter in enumerate(negative, 1)}
    return digits | dict.fromkeys(zero, "0")


SQZ = _first_digits("@", "ABCDEFGHI", "abcdefghi")
DIF = _first_digits("%", "JKLMNOPQR", "jklmnopqr")
DUP = _first_digits("", "STUVWXYZs")


class _Line(NamedTuple):
    position: float
    values: list[float]
    ends_in_difference: bool


class Ordinates(NamedTuple):
    """The unscaled values, and the position that each line gives for the value at its index."""

    values: Floats
    line_indices: list[int]
    line_positions: list[float]


def plain_numbers(text: str) -> Floats:
    """The numbers of an (XY..XY) table. A question mark is NaN."""
    return np.array([math.nan if token == "?" else float(token) for token in _AFFN_TOKEN.findall(text)])


def decode_ordinates(lines: Sequence[str], expected: int) -> Ordinates:
    """Decode an (X++(Y..Y)) table of `expected` points, and make its checks."""
    tokens = _ASDF_TOKEN if any(map(_COMPRESSED.search, lines)) else _AFFN_TOKEN
    decoded, room = [], expected + len(lines)
    for text in lines:
        decoded.append(_decode_line(tokens.findall(text), room))
        room -= len(decoded[-1].values)
    # After a line that ends in a difference, the next repeats its last value. Some writers omit that check.
    has_checks = sum(len(line.values) for line in decoded) != expected
    values: list[float] = []
    indices, repeats = [], False
    for line in decoded:
        if repeats:
            _check_repeat(values[-1], line, is_last=line is decoded[-1])
        indices.append(len(values) - repeats)
        values += line.values[repeats:]
        repeats = has_checks and line.ends_in_difference
    if len(values) != expected:
        raise ValueError(f"it has {len(values)} points, and NPOINTS says {expected}")
    return Ordinates(np.array(values), indices, [line.position for line in decoded])


def _check_repeat(value: float, line: _Line, is_last: bool) -> None:
    closing_zero = is_last and line.values == [0]  # as the standard's own test file SPECFILE.DX ends
    if line.values and not closing_zero and abs(value - line.values[0]) > 1e-9 * max(abs(value), 1):
        raise ValueError(
            f"the line at {line.position:g} starts with {line.values[0]:g} and should repeat {value:g}"
        )


def _decode_line(tokens: list[str], room: int) -> _Line:
    values: list[float] = []
    difference = None
    for token in tokens[1:]:
        letter, digits = token[0], token[1:]
        if letter in DIF or letter in DUP:
            if not values:
                raise ValueError(f"the line at {tokens[0]} does not start with a value")
            count = int(DUP[letter] + digits) - 1 if letter in DUP else 1
            difference = float(DIF[letter] + digits) if letter in DIF else difference
            if len(values) + count > room:
                raise ValueError("it has more points than NPOINTS says")
            for _ in range(count):
                values.append(values[-1] + (difference or 0))
        else:
            values.append(math.nan if token == "?" else float(SQZ.get(letter, letter) + digits))
            difference = None
    return _Line(float(tokens[0]), values, difference is not None)
