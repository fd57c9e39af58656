"""Standard normal variate."""

import numpy as np

from specbase.plugin import Pretreatment, Spectra, State


class Snv(Pretreatment):
    """Give each spectrum mean 0 and SD 1. A flat spectrum becomes all 0."""

    name = "snv"
    citation = "Barnes, Dhanoa and Lister 1989, Applied Spectroscopy 43:772"

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        means = np.einsum("ij->i", spectra.values) / spectra.channels
        values = spectra.values - means[:, None]
        sd = np.sqrt(np.einsum("ij,ij->i", values, values) / max(spectra.channels - 1, 1))
        values *= np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-13 * np.abs(means))[:, None]
        return spectra.with_values(values)
