"""The built-in pretreatments."""

from specbase.plugin import Method, hookimpl
from specbase_plugins.pretreatments.absorbance import Absorbance
from specbase_plugins.pretreatments.bands import Bands
from specbase_plugins.pretreatments.centre import Centre
from specbase_plugins.pretreatments.detrend import Detrend
from specbase_plugins.pretreatments.difference import Difference
from specbase_plugins.pretreatments.emsc import Emsc
from specbase_plugins.pretreatments.gap import Gap
from specbase_plugins.pretreatments.minmax import MinMax
from specbase_plugins.pretreatments.moving_average import MovingAverage
from specbase_plugins.pretreatments.msc import Msc
from specbase_plugins.pretreatments.noise_scale import NoiseScale
from specbase_plugins.pretreatments.resample import Resample
from specbase_plugins.pretreatments.savgol import SavitzkyGolay
from specbase_plugins.pretreatments.snv import Snv
from specbase_plugins.pretreatments.splice import Splice
from specbase_plugins.pretreatments.standardise import Standardise
from specbase_plugins.pretreatments.wavelet import Wavelet


@hookimpl
def specbase_methods() -> list[type[Method]]:
    return [
        Absorbance,
        Bands,
        Centre,
        Detrend,
        Difference,
        Emsc,
        Gap,
        MinMax,
        MovingAverage,
        Msc,
        NoiseScale,
        Resample,
        SavitzkyGolay,
        Snv,
        Splice,
        Standardise,
        Wavelet,
    ]
