"""Numbers computed by the R packages resemble, prospectr and pls."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from specbase import Recipe, Spectra
from specbase.methods.recipe import parse_chain
from specbase.numerics.pca import Pca, nh
from specbase.numerics.sampling import kennard_stone, shenk_westerhaus

# prospectr's gapDer(1, 5, 5) is this divided by 10, which no model here notices.
CHAINS = {"raw": "none", "d1": "snv+detrend+gap:1,10,5,1"}
SPECTRA = {
    "snv": ("snv", 1),
    "detrend": ("snv+detrend", 1),
    "msc": ("msc", 1),
    **{
        f"savgol_m{m}_p{p}_w{w}": (f"savgol:{w},{p},{m}", 1)
        for m, p, w in [(0, 2, 11), (0, 4, 15), (1, 2, 11), (2, 2, 15)]
    },
    **{
        f"gapder_m{m}_w{w}_s{s}": (f"gap:{m},{w + s},{s},1", (w + s) ** m)
        for m, w, s in [(1, 3, 1), (1, 5, 5), (2, 3, 7), (2, 5, 5)]
    },
}
GLOBAL = [f"{model}_{chain}_pred" for model in ("pls", "mpls", "rpls") for chain in CHAINS]
LOCAL = [f"local_{model}_{chain}_pred" for model in ("pls", "mpls") for chain in CHAINS]
NEIGHBOURS = [f"local_{chain}_neighbours" for chain in CHAINS]
KENNARD_STONE = ["kenstone_euclid_raw", "kenstone_mahal10_d1"]
SHENK_WESTERHAUS = ["shenkwest_pc10_d1", "shenkwest_pc10_rm_d1", "shenkwest_var99_d1"]


@pytest.fixture(scope="module")
def soil(shared):
    table = pd.read_csv(shared / "oracles/nirsoil_input.csv.gz")
    spectra = Spectra(table.iloc[:, 5:], table.columns[5:].astype(float))
    trained = table.train.to_numpy() == 1
    return SimpleNamespace(
        all=spectra,
        d1=parse_chain(CHAINS["d1"]).fit(spectra)[1].values,
        trained=trained,
        train=spectra.take(trained),
        test=spectra.take(~trained),
        y=table.Nt.to_numpy()[trained],
        oracle=lambda name: np.loadtxt(shared / f"oracles/{name}.csv", delimiter=","),
    )


def test_every_oracle_file_has_a_test(shared):
    tested = {*SPECTRA, *GLOBAL, *LOCAL, *NEIGHBOURS, *KENNARD_STONE, *SHENK_WESTERHAUS, "gh_nh_pc10_d1"}
    assert {path.stem for path in (shared / "oracles").glob("*.csv")} == tested


@pytest.mark.parametrize("name", SPECTRA)
def test_pretreatments_equal_prospectr(soil, name):
    text, divisor = SPECTRA[name]
    result = parse_chain(text).fit(soil.train)[0].apply(soil.all.take(slice(0, 5)))
    expected = soil.oracle(name)
    assert_allclose(result.axis, expected[0], rtol=0, atol=1e-9)
    assert_allclose(result.values / divisor, expected[1:], rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", GLOBAL)
def test_every_factor_count_equals_resemble_and_pls(soil, name):
    model, chain, _ = name.removeprefix("r").split("_")
    for factors in range(1, 16):
        fitted = Recipe.parse(CHAINS[chain], f"{model}:factors={factors}").fit(soil.train, soil.y)
        assert_allclose(fitted.predict(soil.test).values, soil.oracle(name)[:, factors], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", LOCAL)
def test_local_equals_resemble(soil, name):
    _, model, chain, _ = name.split("_")
    weights = {"pls": "plain", "mpls": "correlation"}[model]
    fitted = Recipe.parse(CHAINS[chain], f"local:100,15,3,{weights}").fit(soil.train, soil.y)
    predicted, expected = fitted.predict(soil.test).values, soil.oracle(name)
    assert_allclose(predicted, expected[:, 1], rtol=0, atol=1e-8)
    values = soil.y[fitted.regression.neighbours(fitted.state, fitted.pretreat(soil.test)).rows]
    assert_allclose(np.clip(predicted, values.min(axis=1), values.max(axis=1)), expected[:, 2], atol=1e-8)


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_neighbours_equal_resemble_in_order(soil, name):
    fitted = Recipe.parse(CHAINS[name.split("_")[1]], "local").fit(soil.train, soil.y)
    found = fitted.regression.neighbours(fitted.state, fitted.pretreat(soil.test))
    assert_array_equal(found.rows, soil.oracle(name)[:, 1:])


def test_gh_and_nh_equal_base_r(soil):
    train, test = soil.d1[soil.trained], soil.d1[~soil.trained]
    pca = Pca.fit(train, 10)
    found = np.c_[pca.gh(test), nh(pca.h_scores(train), pca.h_scores(test))]
    assert_allclose(found, soil.oracle("gh_nh_pc10_d1")[:, 1:], rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", KENNARD_STONE)
def test_kennard_stone_equals_prospectr(soil, name):
    points = soil.all.values if "raw" in name else Pca.fit(soil.d1, 10).h_scores(soil.d1)
    assert_array_equal(kennard_stone(points, 50), soil.oracle(name))


@pytest.mark.parametrize("name", SHENK_WESTERHAUS)
def test_shenk_westerhaus_equals_prospectr(soil, name):
    pca = Pca.fit(soil.d1, 10 if "pc10" in name else None)
    rows = np.flatnonzero(pca.gh(soil.d1) <= (3 if "_rm_" in name else np.inf))
    picked, covered = shenk_westerhaus(pca.h_scores(soil.d1)[rows], 0.6)
    assert_array_equal(rows[picked[covered > 0]], soil.oracle(name))
    assert np.sum(covered + 1) == len(rows)
