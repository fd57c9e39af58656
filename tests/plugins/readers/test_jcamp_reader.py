"""Simulated JCAMP-DX files."""

import json
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specbase.plugin import InputError
from specbase_plugins.readers.asdf import decode_ordinates

VALUES = [10, 20, 30, 30, 30, 5, -51, 0]
FORMS = {
    "affn": "1 10 20 30 30\n5, 30, 5.0, -5.1E+01, 0",
    "unsigned exponents": "1 1E1 2e1 30 30 30 5 -51 0",
    "pac": "1+10+20+30+30+30+5-51+0",
    "sqz": "1A0B0C0C0C0Ee1@",
    "sqz and dup": "1A0B0C0U $$ a comment\n6Ee1@",
    "dif and dup": "1A0J0T%T\n5C0k5n6N1\n8@",
    "dif without checks": "1A0J0T%T\n6En6N1",
}


def block(table, points=8, extra=""):
    return (
        f"##TITLE=Hay 1\n##JCAMP-DX=4.24\n##XUNITS=NANOMETERS\n##YUNITS=LOG(1/R)\n"
        "##X_FACTOR=100\n##yfactor=0.5\n"
        f"##FIRSTX=100\n##LASTX=800\n##NPOINTS={points}\n{extra}##XYDATA=(X++(Y..Y))\n{table}\n##END=\n"
    )


@pytest.mark.parametrize("form", FORMS)
def test_number_forms_read_alike(read, save, form):
    found = read(save(block(FORMS[form]), "hay.dx"))
    (spectra,) = found.spectra
    assert (found.ids, spectra.unit, spectra.signal) == (["Hay 1"], "nm", "absorbance")
    assert spectra.axis.tolist() == list(range(100, 900, 100))
    assert (2 * spectra.values).tolist() == [VALUES]


REFUSALS = {
    "NPOINTS says 9": block(FORMS["pac"], points=9),
    "more points than": block("1A0s999999999"),
    "should repeat 30": block(FORMS["dif and dup"].replace("5C0", "5C1")),
    "do not run evenly": block("8 10 20 30 30\n4 30 5 -51 0"),
    "stops before": block(FORMS["pac"]).removesuffix("##END=\n"),
    "PEAK TABLE": "##TITLE=a\n##DATA TYPE=INFRARED PEAK TABLE\n##PEAK TABLE=(XY..XY)\n1,2\n##END=",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals(read, save, cause):
    with pytest.raises(InputError, match=f"hay.dx.*{cause}"):
        read(save(REFUSALS[cause], "hay.dx"))


def test_an_invalid_point_refuses_its_scan(read, save):
    assert "at 300" in read(save(block("1 10 20 ? 30 30 5 -51 0"))).refused[0]


def test_concentrations_are_laboratory_values(read, save):
    extra = "##CONCENTRATIONS=(NCU)\n(<Protein>, 12.5, %)\n(Fat,?,%)\n"
    (batch,) = read(save(block(FORMS["pac"], extra=extra))).batches
    np.testing.assert_equal(dict(batch.references), {"Protein": [12.5], "Fat": [np.nan]})


def test_an_export_gives_back_its_columns(read, save):
    def exported(name, table):
        label = json.dumps({"sample_id": name, "CP": "1.5"}).replace("$", "\\u0024").replace("#", "\\u0023")
        return f"##TITLE=x\n##$SPECBASE={label[:9]}\n{label[9:]}\n{table}##END=\n"

    table = "##NPOINTS=2\n##XYPOINTS=(XY..XY)\n1100.0, 0.30000000000000004\n1102.5, -1e-07\n"
    found = read(save(f"##TITLE=all\n##DATA TYPE=LINK\n{exported('é$$##', table)}{exported('B', '')}##END=\n"))
    assert found.columns == {"sample_id": ["é$$##", "B"], "CP": ["1.5", "1.5"]}
    assert [(batch.ids, batch.spectra is None) for batch in found.batches] == [(None, False), (None, True)]
    assert (found.axis.tolist(), found.values.tolist()) == ([1100, 1102.5], [[0.1 + 0.2, -1e-07]])
    assert not found.notes


def squeezed(number, letters):
    digits = str(abs(number))
    return letters[int(digits[0]) + 9 * (number < 0)] + digits[1:]


@given(st.lists(st.integers(-3, 3) | st.integers(-(10**9), 10**9), min_size=2, max_size=60), st.integers(1, 20))
def test_any_whole_numbers_survive_difdup(values, per_line):
    lines = []
    for start in [*range(0, len(values) - 1, per_line), len(values) - 1]:
        line = f"{start}{squeezed(values[start], '@ABCDEFGHIabcdefghi')}"
        for difference, run in groupby(np.diff(values[start : start + per_line + 1]).tolist()):
            count = len(list(run))
            line += squeezed(difference, "%JKLMNOPQRjklmnopqr") + squeezed(count, " STUVWXYZs") * (count > 1)
        lines.append(line)
    assert decode_ordinates(lines, len(values)).values.tolist() == values
