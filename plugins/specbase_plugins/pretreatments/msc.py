"""Multiplicative scatter correction."""

from specbase.plugin import Pretreatment, Spectra, State
from specbase_plugins.pretreatments.emsc import correct_scatter


class Msc(Pretreatment):
    """Fit x = a + b·reference and keep (x − a)/b. The reference is the training mean."""

    name = "msc"
    citation = "Geladi, MacDougall and Martens 1985, Applied Spectroscopy 39:491"

    def fit(self, train: Spectra) -> State:
        return {"reference": train.values.mean(axis=0)}

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return correct_scatter(spectra, state["reference"], order=0)
