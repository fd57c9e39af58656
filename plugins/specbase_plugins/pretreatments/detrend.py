"""Detrending."""

import numpy as np
from pydantic import Field

from specbase.plugin import Floats, Pretreatment, Spectra, State


class Detrend(Pretreatment):
    """Keep the residual of a polynomial in the axis position."""

    name = "detrend"
    citation = "Barnes, Dhanoa and Lister 1989, Applied Spectroscopy 43:772"

    order: int = Field(2, ge=0, le=10, description="The polynomial's degree")

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        basis = polynomial_basis(spectra.axis, self.order)
        trend = (spectra.values @ basis) @ basis.T
        return spectra.with_values(np.subtract(spectra.values, trend, out=trend))


def polynomial_basis(axis: Floats, order: int) -> Floats:
    """Orthonormal columns (channels, terms) that span the polynomials up to `order`."""
    scaled = (axis - axis.mean()) / (np.ptp(axis) or 1)
    return np.asarray(np.linalg.qr(np.vander(scaled, order + 1, increasing=True))[0])
