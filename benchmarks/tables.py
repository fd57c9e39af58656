"""Simulated scan tables of any size, written quickly."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

from specbase.simulation import simulate


def write_scans(path, simulated, rows=slice(None), **columns):
    """One row per sample, with its fields, the given columns and its spectrum."""
    spectra = simulated.scans[0]
    columns = {"sample_id": simulated.samples.ids, **simulated.samples.fields, **columns}
    columns |= dict(zip(map(str, spectra.axis.round(2).tolist()), spectra.values.T, strict=True))
    table = pa.table({name: values[rows] for name, values in columns.items()})
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    return path


def fifteen_constituents(simulated):
    """The five simulated constituents, and ten mixtures of them."""
    five = np.column_stack(list(simulated.references.values()))
    mixed = five @ np.random.default_rng(0).dirichlet(np.ones(5), 10).T
    return {f"C{number:02d}": values for number, values in enumerate(np.c_[five, mixed].round(3).T, 1)}


def simulated_arrays(rows, channels):
    """Spectra and CP values."""
    simulated = simulate(rows, channels, scans=1, seed=rows)
    return simulated.scans[0], simulated.references["CP"]
