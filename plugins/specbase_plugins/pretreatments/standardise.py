"""Standard scaling, or autoscaling."""

import numpy as np

from specbase.plugin import Floats, Pretreatment, Spectra, State


class Standardise(Pretreatment):
    """Give each channel mean 0 and SD 1 over the training spectra. A constant channel is only centred."""

    name = "standardise"

    def fit(self, train: Spectra) -> State:
        mean, squares = train.values.mean(axis=0), np.zeros(train.channels)
        for start in range(0, len(train), 64):  # in blocks, which stay in the processor's cache
            centred = train.values[start : start + 64] - mean
            squares += np.einsum("ij,ij->j", centred, centred)
        return scaling(mean, np.sqrt(squares / max(len(train) - 1, 1)))

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return rescale(state, spectra)


def scaling(offset: Floats, spread: Floats) -> State:
    varies = spread > 1e-12 * np.abs(offset)
    return {"offset": offset, "factor": np.divide(1, spread, out=np.ones_like(spread), where=varies)}


def rescale(state: State, spectra: Spectra) -> Spectra:
    values = spectra.values - state["offset"]
    values *= state["factor"]
    return spectra.with_values(values)
