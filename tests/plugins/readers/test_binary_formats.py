"""Simulated FOSS, SPC and ASD files with features that the real ones lack, and the fuzz of our parsers."""

import gzip
import struct

import numpy as np
import pytest

from specbase.plugin import InputError
from specbase_plugins.readers import Asd, Foss, Jcamp, Nirscan, Scio, Spc, SpectralEvolution, Table

SPECTRUM = np.array([0.25, 0.5, 0.75, 1.0, 0.125, 0.375])


def foss(deleted=(False, True, False), spectrum=SPECTRUM):
    header = bytearray(896)
    struct.pack_into("<5H", header, 0, 2, deleted.count(False), deleted.count(True), 6, 2)
    struct.pack_into("<4H", header, 160, 2, 2, 4, 99)
    struct.pack_into("<H2f20x2f20x2f", header, 202, 1, 1096, 1100, 2, 0.5, 1098, 1101.5)
    struct.pack_into("16s16s", header, 384, b"DM\0old", "Protéine".encode("cp1252"))
    records = bytearray()
    for number, gone in enumerate(deleted):
        record = bytearray(512)
        struct.pack_into("<13s2xBHH9s", record, 0, b"S%d" % number, gone, 41 << 9 | 3 << 5 | 4, 0, b"Farm A")
        struct.pack_into("<6f", record, 256, *spectrum * (number + 1))
        struct.pack_into("<2f", record, 384, number, 12.5)
        records += record
    return bytes(header + records + bytes(16 * len(deleted)))


def spc(flags, exponent, points, subfiles, shared_axis=b"", x_code=3):
    header = struct.pack("<3BbI2dI2B", flags, 0x4B, 0, exponent, points, 1100, 1110, len(subfiles), x_code, 2)
    body = b"".join(struct.pack("<xb14xI12x", own, count) + data for own, count, data in subfiles)
    return header.ljust(512, b"\0") + shared_axis + body


def asd(has_reference=True):
    header = bytearray(b"as8".ljust(484, b"\0"))
    struct.pack_into("<2fB4xH", header, 191, 350, 1, 2, 6)
    between = struct.pack("<H16xH", 0xFFFF * has_reference, 5) + b"white"
    return bytes(header) + (SPECTRUM * 800).tobytes() + between + np.full(6, 800.0).tobytes()


def stored(values, kind="<f4"):
    return np.asarray(values).astype(kind).tobytes()


def test_foss_segments_deleted_records_and_labels(read, save):
    found = read(save(foss(), "grass.cal"))
    (batch,) = found.batches
    assert (batch.ids, batch.rows, batch.columns) == (["S0", "S2"], [1, 3], {"client": ["Farm A"] * 2})
    assert found.axis.tolist() == [1096, 1098, 1100, 1100.5, 1101, 1101.5]
    assert batch.spectra.joins == (1100,) and batch.scan_fields["scan_time"][0] == "2021-03-04"
    assert np.array_equal(found.values, [SPECTRUM, 3 * SPECTRUM])
    np.testing.assert_equal(dict(batch.references), {"DM": [np.nan, 2], "Protéine": [12.5, 12.5]})
    assert "deleted" in found.notes[0]


def test_a_scan_with_a_gap_is_named(read, save):
    found = read(save(foss((False,), np.where(SPECTRUM == 0.5, np.nan, SPECTRUM)), "grass.nir"))
    assert not found.spectra and "grass.nir, scan 1 ('S0'): the value at 1098" in found.refused[0]


SPC_FORMS = {
    "floats": spc(0, -128, 6, [(0, 0, stored(SPECTRUM))]),
    "scaled by the main header": spc(0, 2, 6, [(0, 0, stored(SPECTRUM * 2**30, "<i4"))]),
    "scaled by the subfile": spc(0x04, 0, 6, [(3, 0, stored(SPECTRUM * 2**29, "<i4"))]),
    "16 bits": spc(0x01, 2, 6, [(2, 0, stored(SPECTRUM * 2**14, "<i2"))]),
    "listed axis": spc(0x80, -128, 6, [(0, 0, stored(SPECTRUM))], stored(range(1100, 1112, 2))),
    "own axis": spc(0xC4, -128, 0, [(-128, 6, stored(range(1100, 1112, 2)) + stored(SPECTRUM))]),
}


@pytest.mark.parametrize("form", SPC_FORMS)
def test_spc_forms_read_alike(read, save, form):
    (spectra,) = read(save(SPC_FORMS[form], "a.spc")).spectra
    assert (spectra.unit, spectra.signal, spectra.axis.tolist()) == (
        "nm",
        "absorbance",
        [*range(1100, 1112, 2)],
    )
    assert np.array_equal(spectra.values, [SPECTRUM])


@pytest.mark.parametrize(
    ("has_reference", "signal", "scale"), [(True, "reflectance", 1), (False, "counts", 800)]
)
def test_asd_is_divided_by_its_white_reference(read, save, has_reference, signal, scale):
    (spectra,) = read(save(asd(has_reference), "leaf.001")).spectra
    assert spectra.signal == signal and np.array_equal(spectra.values, [SPECTRUM * scale])


def test_text_that_starts_like_a_binary_format_is_a_table(read, save):
    for first in ("ASD", "as7", "PK", "OK", "DM", "PAR1", "ENVI", "MATLAB"):
        assert read(save(f"{first},CP\n" + "S1,12.5\n" * 200)).reader == "table"


WIDE = b'id;CP;400;402;404\r\n"A 1";1,5;0,1;0,2;0,3\r\nB;NA;0,4;0,5;0,6\r\n'
SEEDS = {
    "foss": (Foss, foss()),
    "spc": (Spc, SPC_FORMS["scaled by the subfile"]),
    "spc with axes": (Spc, SPC_FORMS["own axis"]),
    "asd": (Asd, asd()),
    "rows": (Table, WIDE),
    "gzip": (Table, gzip.compress(WIDE, mtime=0)),
    "columns": (Table, b"title\nnm,A,B\n" + b"".join(b"%d,0.1,0.2\n" % at for at in range(400, 420, 2))),
    "jcamp": (
        Jcamp,
        b"##TITLE=a\n##FIRSTX=1\n##LASTX=6\n##NPOINTS=6\n##XYDATA=(X++(Y..Y))\n1A0JU\n4A3k%\n6A1\n##END=",
    ),
    "sed": (SpectralEvolution, b"Version: 2\nChannels: 2\nData:\nWvl\tReflect. %\n350\t1.5\n351\t2.5\n"),
    "nirscan": (Nirscan, b"PGA Gain:,64\nWavelength (nm),Absorbance (AU)\n900.5,0.1\n904.5,0.2\n"),
    "scio": (Scio, b"num_records,1\nid,sample_id,spectrum_0 + 740,spectrum_1 + 740\n1,a,0.5,0.6\n"),
}


def mutated(content, random):
    damaged = bytearray(content)
    filled = np.flatnonzero(damaged)
    for _ in range(random.integers(1, 4)):
        at, size = int(random.choice(filled)), int(random.integers(1, 5))
        pool = [
            b"",
            b"\xff" * size,
            random.bytes(size),
            bytes(random.choice(list(b'09.,;"-\nEs'), size).tolist()),
        ]
        damaged[at : at + size] = pool[random.integers(len(pool))]
    return bytes(damaged[: random.integers(len(damaged) + 1)] if random.random() < 0.1 else damaged)


@pytest.mark.parametrize("seed", SEEDS)
def test_damage_gives_a_refusal_or_a_valid_result(read, save, seed):
    reader, content = SEEDS[seed]
    assert read(save(content), reader).spectra
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(250):
        damaged = mutated(content, random)
        path = save(damaged)
        assert reader.recognises(path, damaged) in (True, False)
        try:
            batches = read(path, reader).batches
        except InputError as error:
            assert path.name in str(error)
            outcomes.add("refused")
            continue
        assert batches, damaged
        for batch in batches:
            parts = [batch.spectra, batch.ids, *batch.columns.values(), *batch.references.values()]
            assert {len(part) for part in [*parts, *batch.scan_fields.values()] if part is not None} <= {
                len(batch)
            }
    assert "refused" in outcomes
