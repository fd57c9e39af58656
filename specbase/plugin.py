"""All that a plugin may import, built-in or not."""

from specbase.core import limits
from specbase.core.arrays import Floats, Indices, Mask, State, Texts
from specbase.core.calibration import Calibration, Removal, Term
from specbase.core.dates import Period, coarsest_period, days_of, days_of_range, periods_of
from specbase.core.errors import InputError, SpectrumError, name_some, unknown_name
from specbase.core.feedback import collect_notes, note, progress
from specbase.core.hook import hookimpl
from specbase.core.method import Method
from specbase.core.pretreatment import Pretreatment
from specbase.core.reader import Batch, Reader
from specbase.core.regression import Equation, HeldOutErrors, Neighbours, Prediction, Regression
from specbase.core.samples import Samples
from specbase.core.spectra import Signal, Spectra, Unit, same_axis
from specbase.core.strategy import TEST, Fold, Population, Strategy
from specbase.core.training import Split, Training, deal_groups, splits_of, thinned
from specbase.core.use_splits import AT_RANDOM, use_splits
from specbase.numerics.chain import Chain, FittedChain
from specbase.numerics.factors import FactorModel
from specbase.numerics.filters import filter_spectra
from specbase.numerics.gaussian_process import fit_dual, matern_product
from specbase.numerics.interpolation import covered, interpolate
from specbase.numerics.least_squares import LeastSquares, two_sided_p
from specbase.numerics.local import LocalCell, Weighting, local_predictions
from specbase.numerics.neighbours import correlations_with, nearest, nearest_sets
from specbase.numerics.pca import GH_LIMIT, Pca, fit_pcr, nh
from specbase.numerics.pls import cross_predict_pls, fit_pls
from specbase.numerics.products import project
from specbase.numerics.sampling import kennard_stone
from specbase.numerics.statistics import calibration_table, rms
from specbase.numerics.threads import blocks, in_parallel

__all__ = [
    "AT_RANDOM",
    "GH_LIMIT",
    "TEST",
    "Batch",
    "Calibration",
    "Chain",
    "Equation",
    "FactorModel",
    "FittedChain",
    "Floats",
    "Fold",
    "HeldOutErrors",
    "Indices",
    "InputError",
    "LeastSquares",
    "LocalCell",
    "Mask",
    "Method",
    "Neighbours",
    "Pca",
    "Period",
    "Population",
    "Prediction",
    "Pretreatment",
    "Reader",
    "Regression",
    "Removal",
    "Samples",
    "Signal",
    "Spectra",
    "SpectrumError",
    "Split",
    "State",
    "Strategy",
    "Term",
    "Texts",
    "Training",
    "Unit",
    "Weighting",
    "blocks",
    "calibration_table",
    "coarsest_period",
    "collect_notes",
    "correlations_with",
    "covered",
    "cross_predict_pls",
    "days_of",
    "days_of_range",
    "deal_groups",
    "filter_spectra",
    "fit_dual",
    "fit_pcr",
    "fit_pls",
    "hookimpl",
    "in_parallel",
    "interpolate",
    "kennard_stone",
    "limits",
    "local_predictions",
    "matern_product",
    "name_some",
    "nearest",
    "nearest_sets",
    "nh",
    "note",
    "periods_of",
    "progress",
    "project",
    "rms",
    "same_axis",
    "splits_of",
    "thinned",
    "two_sided_p",
    "unknown_name",
    "use_splits",
]
