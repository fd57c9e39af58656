"""Intervals, flags and withheld values on real new-season samples: `python benchmarks/seasons.py [FOLDER]`.

FOLDER has the public data sets that docs/performance.md credits.
"""

import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from specbase import Library

# The file, its import options, the constituent, and the samples to calibrate on and to predict.
MILK = ("paper_split=cal", "paper_split=test")
SEASONS = [
    ("cassava_cirad", {}, "tbc", "date<2013", "date=2013"),
    ("cassava_cirad", {}, "tbc", "date<2012", "date=2012"),
    *(("milk_nir_kuleuven", {}, name, *MILK) for name in ("fat", "protein", "lactose")),
    ("hemp_grain", {"farm": "loc2", "date": "harv_year"}, "crude_protein", "farm!=geneva", "farm=geneva"),
    ("nirsoil", {}, "Nt", "train=1", "train=0"),
]
LATER_VALUES = 20


def coverage(library, model, constituent, new):
    frame, truth = library.predict(model, new.spectra).to_frame(), new.references[constituent]
    rmsep, width = np.sqrt(np.nanmean((frame.predicted - truth) ** 2)), np.nanmean(frame.upper - frame.lower)
    return f"{rmsep:8.3f}{np.mean((frame.lower <= truth) & (truth <= frame.upper)):6.0%}{width / rmsep:5.1f}×"


def withheld(library, constituent, spectra):
    """As measured, turned upside down, and shifted by 1, 2 and 5 channels."""
    values, channels = spectra.values, np.arange(spectra.channels)
    other_signal = -np.log10(values / 100) if values.max() > 5 and values.min() > 0 else 10.0**-values
    forms = [values, other_signal, *(values[:, np.maximum(channels - shift, 0)] for shift in (1, 2, 5))]
    given = (library.predict("model@1", spectra.with_values(form)).values(constituent) for form in forms)
    return "".join(f"{np.isnan(each).mean():6.0%}" for each in given)


def season(library, constituent, old, new):
    library.calibrate("model", constituents=constituent, where=old)
    new = library.select(new, constituent, analysed=True)
    distances = library.predict("model", new.spectra).to_frame()
    sent = np.random.default_rng(0).permutation(len(new)) < LATER_VALUES
    library.predict("model", ids=new.samples.ids[sent].tolist())
    library.refresh_intervals(library.monitor("model"))
    return (
        f"{len(new):4}{coverage(library, 'model@1', constituent, new)}"
        f"{coverage(library, 'model@2', constituent, new.take(~sent))[8:]}"
        f"{distances.gh.max():6.1f}{distances.residual_ratio.max():6.1f}"
        f"{withheld(library, constituent, new.spectra)}"
    )


if __name__ == "__main__":
    logging.disable()
    folder = Path(sys.argv[1] if sys.argv[1:] else "../shared/data")
    print(f"{'':42}{'interval':>12}{'refreshed':>12}{'largest':>12}{'withheld':>14}{'shifted by':>16}")
    print(f"{'season':30}   n   RMSEP{' cover width' * 2}    GH ratio plain other     1     2     5")
    for file, options, constituent, old, new in SEASONS:
        with TemporaryDirectory() as scratch:
            library = Library(scratch)
            library.import_files([folder / f"{file}.csv.gz"], **options)
            print(f"{constituent:14}{new:16}{season(library, constituent, old, new)}", flush=True)
