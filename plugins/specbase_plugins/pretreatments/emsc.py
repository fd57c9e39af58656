"""Extended multiplicative signal correction."""

import numpy as np
from pydantic import Field

from specbase.plugin import Floats, InputError, Pretreatment, Spectra, SpectrumError, State
from specbase_plugins.pretreatments.detrend import polynomial_basis


class Emsc(Pretreatment):
    """Fit x = baseline + b·reference and keep (x − baseline)/b. The reference is the training mean."""

    name = "emsc"
    citation = "Martens and Stark 1991, Journal of Pharmaceutical and Biomedical Analysis 9:625"

    order: int = Field(2, ge=0, le=10, description="The degree of the polynomial baseline")

    def fit(self, train: Spectra) -> State:
        return {"reference": train.values.mean(axis=0)}

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        return correct_scatter(spectra, state["reference"], self.order)


def correct_scatter(spectra: Spectra, reference: Floats, order: int) -> Spectra:
    basis = polynomial_basis(spectra.axis, order)
    reference_baseline = basis.T @ reference
    shape = reference - basis @ reference_baseline
    if shape @ shape <= 1e-24 * (reference @ reference):
        raise InputError("The mean spectrum is flat, so msc and emsc have nothing to fit. Use snv instead.")
    fitted = spectra.values @ np.c_[shape / (shape @ shape), basis]
    scale, baseline = fitted[:, :1], fitted[:, 1:]
    if (flat := np.flatnonzero(np.abs(scale) < 1e-10)).size:
        raise SpectrumError(int(flat[0]), "is flat, so its scatter cannot be corrected. Leave it out.")
    values = (scale * reference_baseline - baseline) @ basis.T
    values += spectra.values
    values *= 1 / scale
    return spectra.with_values(values)
