"""Min–max scaling."""

from specbase.plugin import Pretreatment, Spectra, State
from specbase_plugins.pretreatments.standardise import rescale, scaling


class MinMax(Pretreatment):
    """Scale each channel so that the training spectra run from 0 to 1."""

    name = "minmax"

    def fit(self, train: Spectra) -> State:
        lowest = train.values.min(axis=0)
        return scaling(lowest, train.values.max(axis=0) - lowest)

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return rescale(state, spectra)
