"""Wavelet denoising."""

import numpy as np
from pydantic import Field, field_validator

from specbase.plugin import Floats, Pretreatment, Spectra, State

NORMAL_QUARTILE = 0.6744897501960817


class Wavelet(Pretreatment):
    """Soft-threshold each spectrum's wavelet details at σ·√(2 ln n), with σ from its finest details."""

    name = "wavelet"
    citation = "Donoho and Johnstone 1994, Biometrika 81:425"

    family: str = Field("db8", description="A discrete wavelet of PyWavelets, such as db8, sym6 or haar")
    levels: int = Field(3, ge=1, le=16, description="The most levels of detail to threshold")

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str) -> str:
        import pywt

        if family not in pywt.wavelist(kind="discrete"):
            raise ValueError("Name a discrete wavelet, such as db8, sym6, coif3 or haar")
        return family

    def apply(self, state: State, spectra: Spectra) -> Spectra:
        parts = [self._denoise(np.array(spectra.values[:, part])) for part in spectra.segments()]
        return spectra.with_values(np.hstack(parts))

    def _denoise(self, values: Floats) -> Floats:
        import pywt

        channels = values.shape[1]
        levels = min(self.levels, pywt.dwt_max_level(channels, self.family))
        if not levels:
            return values
        coarse, *details = pywt.wavedec(values, self.family, level=levels)
        noise = np.median(np.abs(details[-1]), axis=1, keepdims=True) / NORMAL_QUARTILE
        threshold = noise * np.sqrt(2 * np.log(channels))
        shrunk = [detail - np.clip(detail, -threshold, threshold) for detail in details]
        return np.asarray(pywt.waverec([coarse, *shrunk], self.family)[:, :channels])
