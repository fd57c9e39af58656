"""Plain reference versions, written straight from the formulas with no thought for speed."""

import numpy as np


def pls(x, y, factors, gamma=0, weights=None):
    """NIPALS with explicit deflation. Returns the means, rotations, loadings and q."""
    weights = np.ones(len(x)) if weights is None else weights
    x_mean, y_mean = np.average(x, axis=0, weights=weights), np.average(y, weights=weights)
    e, f = (x - x_mean) * np.sqrt(weights)[:, None], (y - y_mean) * np.sqrt(weights)
    rotations, loadings, qs = [], [], []
    for _ in range(factors):
        w = e.T @ f / np.linalg.norm(e, axis=0) ** gamma
        t = e @ w
        p, q = e.T @ t / (t @ t), f @ t / (t @ t)
        e, f = e - np.outer(t, p), f - q * t
        rotations.append(w - sum((pi @ w) * ri for pi, ri in zip(loadings, rotations, strict=True)))
        loadings.append(p)
        qs.append(q)
    return x_mean, y_mean, np.array(rotations), np.array(loadings), np.array(qs)


def pls_predictions(x, y, new, factors, gamma=0):
    """(rows, factors)."""
    x_mean, y_mean, rotations, _, q = pls(x, y, factors, gamma)
    return y_mean + np.cumsum((new - x_mean) @ rotations.T * q, axis=1)


def local_on(x, y, unknown, max_factors, skip, gamma=0, weights=None):
    x_mean, y_mean, rotations, loadings, q = pls(x, y, max_factors, gamma, weights)
    z = unknown - x_mean
    b = np.cumsum(q[:, None] * rotations, axis=0)
    residuals = z - np.cumsum((rotations @ z)[:, None] * loadings, axis=0)
    trust = 1 / (np.sqrt(np.mean(residuals**2, axis=1)) * np.sqrt(np.mean(b**2, axis=1)))
    return np.average((y_mean + b @ z)[skip:], weights=trust[skip:])


def local(x, y, unknowns, k, max_factors, skip, gamma=0):
    predictions = []
    for unknown in unknowns:
        rows = np.argsort([-np.corrcoef(unknown, row)[0, 1] for row in x], kind="stable")[:k]
        predictions.append(local_on(x[rows], y[rows], unknown, max_factors, skip, gamma))
    return np.array(predictions)
