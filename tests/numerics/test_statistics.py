import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from specbase.numerics.bootstrap import interval, resampled_errors
from specbase.numerics.least_squares import LeastSquares
from specbase.numerics.statistics import (
    Statistics,
    calibration_table,
    check_errors,
    error_statistics,
    williams_class,
)


@given(st.integers(0, 1000), st.integers(4, 50))
def test_statistics_equal_scipys(seed, n):
    random = np.random.default_rng(seed)
    reference = random.normal(10, 2, n)
    predicted = 1 + 0.8 * reference + random.normal(0, 1, n)
    found, line, errors = (
        error_statistics(reference, predicted),
        stats.linregress(predicted, reference),
        predicted - reference,
    )
    assert (found.slope, found.intercept, found.rsq) == approx((line.slope, line.intercept, line.rvalue**2))
    assert (found.bias, found.sepc) == approx((errors.mean(), stats.tstd(errors)))
    assert found.rmsep**2 == approx(found.bias**2 + found.sepc**2 * (n - 1) / n)
    assert found.r2 == approx(1 - np.sum(errors**2) / np.sum((reference - reference.mean()) ** 2))
    assert (found.rpiq * found.rmsep, found.rpd_sepc * found.sepc) == approx(
        (stats.iqr(reference), stats.tstd(reference))
    )
    checks = check_errors(found, None, None)
    assert checks.slope_p == approx(2 * stats.t.sf(abs(line.slope - 1) / line.stderr, n - 2))
    assert checks.bias_pass == (stats.ttest_1samp(errors, 0).pvalue >= 0.05)
    assert checks.shenk_bias_pass is None


def test_the_limits_of_a_worked_iso_12099_example():
    checks = check_errors(Statistics(n=155, bias=0.7, sepc=4.272), secv=4.33, degrees=155 - 4 - 1)
    assert (round(checks.bias_limit, 3), round(checks.unexplained_limit, 3)) == (0.678, 4.951)
    assert (checks.bias_pass, checks.unexplained_pass) == (False, True)
    assert (checks.shenk_bias_limit, checks.shenk_sepc_limit) == approx((2.598, 5.629))


def test_what_is_undefined_is_none():
    one = error_statistics(np.array([2.0]), np.array([2.5]))
    assert (one.rmsep, one.sepc, one.slope, one.r2, one.rpiq) == (0.5, None, None, None, None)
    constant = error_statistics(np.full(7, 0.1), np.linspace(0, 1, 7))
    assert (constant.r2, constant.rsq, constant.rpd_rmsep) == (None, None, None)
    assert error_statistics(np.arange(7.0), np.full(7, 0.1)).slope is None


def test_sec_counts_the_factors():
    table = calibration_table(np.arange(6.0), np.arange(6.0) + 1, factors=2, secv=1.0)
    assert (table.sec, table.one_minus_vr) == approx((np.sqrt(6 / 3), 1 - 1 / 3.5))


# Fernández-Cabanás et al. 2023 call 4.6 fair, 3.0 and 2.6 poor, and 2.2 very poor.
@pytest.mark.parametrize(("rpd", "name"), [(4.6, "fair"), (3.0, "poor"), (2.6, "poor"), (2.2, "very poor")])
def test_williams_classes(rpd, name):
    assert williams_class(rpd) == name


def test_least_squares_equals_scipy():
    x, y = np.random.default_rng(0).normal(3, 1, (2, 20))
    fit, line = LeastSquares.fit(x[:, None], y), stats.linregress(x, y)
    assert fit.coefficients == approx([line.intercept, line.slope])
    assert fit.standard_errors == approx([line.intercept_stderr, line.stderr])
    assert fit.p_values[1] == approx(line.pvalue)


@pytest.mark.parametrize("count", [200, 5000])
def test_the_bootstrap_has_the_textbook_width_and_copies_do_not_narrow_it(count):
    errors = np.random.default_rng(0).normal(size=(count, 1))
    for copies in (1, 4):
        rmsep, _ = resampled_errors(np.tile(errors, (copies, 1)), np.tile(np.arange(count), copies), seed=0)
        assert np.diff(interval(rmsep))[0] == approx(2 * 1.96 / np.sqrt(2 * count), rel=0.2)
