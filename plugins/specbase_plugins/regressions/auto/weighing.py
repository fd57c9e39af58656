"""How much each setting counts in the blend."""

from collections.abc import Sequence

import numpy as np

from specbase.plugin import Floats, Indices, Mask
from specbase_plugins.regressions.lwpls import SD_PER_MAD

SETTING_TOLERANCE, VIEW_TOLERANCE = 0.05, 0.2
"""A weight falls by a factor of e for each such share by which an error exceeds the best."""
RESAMPLES = 30
GROSS_ERROR_IN_SDS = 5
TYPICAL_SETTINGS = 50


def blend_weights(
    errors: Floats, families: Sequence[str], views: Sequence[str], groups: Indices, seed: int
) -> Floats:
    """Weigh the settings of each view, the views of each family, and the families.

    `errors` is (settings, out-of-fold predictions). Pretreatments are weighed gently, because they
    drift in different ways, and the best one inside the training period is often not the best later.
    """
    errors = _without_gross_errors(errors)
    # A Bayesian bootstrap over the groups, so that a few odd samples cannot decide a mixture.
    codes = np.unique(groups, return_inverse=True)[1]
    draws = np.sqrt(np.random.default_rng(seed).exponential(size=(RESAMPLES, codes.max() + 1)))[:, codes]

    def stacked(rows: Floats) -> Floats:
        return np.asarray(np.mean([best_mixture(rows * draw) for draw in draws], axis=0))

    def family_weights(own: Mask) -> Floats:
        in_views = [own & view for view in _masks(views) if (own & view).any()]
        within = np.zeros((len(in_views), len(errors)))
        for shares, members in zip(within, in_views, strict=True):
            shares[members] = _shares(errors[members], SETTING_TOLERANCE)
        averaged = within @ errors
        return np.asarray((_shares(averaged, VIEW_TOLERANCE) + stacked(averaged)) / 2 @ within)

    by_family = np.array([family_weights(own) for own in _masks(families)])
    return np.asarray(stacked(by_family @ errors) @ by_family)


def best_mixture(errors: Floats) -> Floats:
    """The non-negative weights, adding up to 1, of the rows' mixture with the least squared error."""
    from scipy.optimize import nnls

    # The last equation pulls the sum towards 1. Its strength changes only the solution's scale.
    equations = np.vstack([errors.T / (np.linalg.norm(errors) or 1), np.ones(len(errors))])
    weights = nnls(equations, np.r_[np.zeros(errors.shape[1]), 1])[0]
    return np.asarray(weights / weights.sum())


def thinned_weights(weights: Floats, members: int) -> Floats:
    """A systematic sample of the settings, which keeps the spread of the blend in far fewer fits."""
    totals = np.cumsum(weights)
    drawn = np.searchsorted(totals, (np.arange(members) + 0.5) / members * totals[-1])
    return np.asarray(np.bincount(drawn, minlength=len(weights)) / members)


def _without_gross_errors(errors: Floats) -> Floats:
    """A sample that even the good settings miss by far probably has a wrong lab value, and counts for less."""
    limit = GROSS_ERROR_IN_SDS * SD_PER_MAD * np.median(np.abs(errors), axis=1).min()
    typical = np.median(np.abs(errors[np.argsort(_sizes(errors))[:TYPICAL_SETTINGS]]), axis=0)
    return np.asarray(errors * limit / np.maximum(typical, limit)) if limit > 0 else errors


def _shares(errors: Floats, tolerance: float) -> Floats:
    sizes = _sizes(errors)
    weights = np.exp((sizes.min() - sizes) / max(tolerance * sizes.min(), 1e-100))
    return np.asarray(weights / weights.sum())


def _sizes(errors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(errors, axis=1))


def _masks(labels: Sequence[str]) -> list[Mask]:
    return [np.array([label == each for label in labels]) for each in dict.fromkeys(labels)]
