"""Mean centring."""

from specbase.plugin import Pretreatment, Spectra, State


class Centre(Pretreatment):
    """Subtract each channel's training mean."""

    name = "centre"

    def fit(self, train: Spectra) -> State:
        return {"mean": train.values.mean(axis=0)}

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return spectra.with_values(spectra.values - state["mean"])
