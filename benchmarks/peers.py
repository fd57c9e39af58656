"""The same jobs, written as a user of ikpls would write them."""

import numpy as np
from ikpls.numpy import PLS


def local_loop(x, y, unknowns, counts=(100,), cells=((20, 3),)):
    """LOCAL with one ikpls fit per unknown and k. Returns (counts, cells of max_factors and skip, unknowns)."""
    most = max(factors for factors, _ in cells)
    correlations = _unit_rows(unknowns) @ _unit_rows(x).T
    predictions = np.empty((len(counts), len(cells), len(unknowns)))
    for row, unknown in enumerate(unknowns):
        candidates = np.argpartition(-correlations[row], max(counts) - 1)[: max(counts)]
        order = candidates[np.argsort(-correlations[row, candidates])]
        for index, k in enumerate(counts):
            pls = PLS(algorithm=1, scale_X=False, scale_Y=False)
            pls.fit(x[order[:k]], y[order[:k]], most)
            z, coefficients = unknown - pls.X_mean[0], pls.B[:, :, 0]
            residuals = z - np.cumsum((z @ pls.R)[:, None] * pls.P.T, axis=0)
            weights = 1 / (np.linalg.norm(residuals, axis=1) * np.linalg.norm(coefficients, axis=1))
            each = pls.Y_mean[0, 0] + coefficients @ z
            for cell, (factors, skip) in enumerate(cells):
                predictions[index, cell, row] = (
                    weights[skip:factors] @ each[skip:factors] / weights[skip:factors].sum()
                )
    return predictions


def _unit_rows(x):
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)
