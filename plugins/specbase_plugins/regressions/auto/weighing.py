"""How much each setting counts in the blend."""

from collections.abc import Sequence

import numpy as np

from specbase.plugin import Floats, Indices

TOLERANCE = 0.1
"""In a family, a weight falls by a factor of e for each such share by which its error exceeds the best."""
RESAMPLES = 50


def blend_weights(errors: Floats, families: Sequence[str], groups: Indices, seed: int) -> Floats:
    """Average each family's good settings, then stack the averages. `errors` is (settings, predictions)."""
    sizes, names = np.sqrt(np.mean(errors**2, axis=1)), list(dict.fromkeys(families))
    within = np.zeros((len(names), len(errors)))
    for shares, name in zip(within, names, strict=True):
        own = np.array(families) == name
        shares[own] = np.exp((sizes[own].min() - sizes[own]) / max(TOLERANCE * sizes[own].min(), 1e-100))
        shares /= shares.sum()
    # A Bayesian bootstrap over the groups, so that a few odd samples cannot hand one family all the weight.
    codes = np.unique(groups, return_inverse=True)[1]
    draws = np.random.default_rng(seed).exponential(size=(RESAMPLES, codes.max() + 1))
    averaged = within @ errors
    between = np.mean([best_mixture(averaged * np.sqrt(draw[codes])) for draw in draws], axis=0)
    return np.asarray(between @ within)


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
