"""Held-out RMSEP on eight real tasks: `python benchmarks/accuracy.py [FOLDER]`.

FOLDER has the public data sets that docs/performance.md credits. Every method tunes inside the training set.
"""

import logging
import sys
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from specbase import Library, Recipe
from specbase.methods.recipe import parse_chains

PRETREATMENTS = ["snv+detrend", "snv+detrend+gap:1/2,5,5,1", "gap:1,5,5,1"]
RECIPES = {
    "MPLS": Recipe.parse(PRETREATMENTS, "mpls:factors=1..20"),
    "LOCAL": Recipe.parse(PRETREATMENTS, "local:k=50..300..50,max_factors=10/15/20,skip=2/3/4"),
    "auto": Recipe.parse(model="auto"),
}
# Each file's import options, split, and constituents with the MPLS and LOCAL errors of a NumPy prototype.
TASKS = {
    "nirsoil": (
        {},
        "field=train,train=1,test=0",
        {"Nt": (0.676, 0.605), "Ciso": (0.782, 0.493), "CEC": (3.830, 3.408)},
    ),
    "cassava_cirad": ({}, "field=split,train=train,test=test", {"tbc": (1.515, 1.414)}),
    "milk_nir_kuleuven": (
        {},
        "field=paper_split,train=cal,test=test",
        {"fat": (0.091, 0.084), "protein": (0.066, 0.080), "lactose": (0.116, 0.111)},
    ),
    "hemp_grain": (
        {"farm": "loc2", "date": "harv_year"},
        "field=farm,train=chazy/freeville/ithaca/willsboro,test=geneva",
        {"crude_protein": (1.770, 1.830)},
    ),
}


def peers():
    scaled_svr = Pipeline([("scale", StandardScaler()), ("svr", SVR(epsilon=0.05))])
    svr_grid = {"regressor__svr__C": [1, 10, 100, 1000], "regressor__svr__gamma": [1e-5, 1e-4, 1e-3]}
    return {
        "sk PLS": (PLSRegression(scale=False), {"n_components": range(1, 21)}),
        "sk SVR": (TransformedTargetRegressor(scaled_svr, transformer=StandardScaler()), svr_grid),
    }


def peer_rmsep(estimator, grid, selection, name, fold):
    """The error of the pretreatment and cell that do best in an 8-fold search of the training set."""
    y = selection.references[name]
    train, test = (rows[~np.isnan(y[rows])] for rows in (fold.train, fold.test))
    searches = []
    for chain in parse_chains(PRETREATMENTS):
        x = chain.fit(selection.spectra)[1].values
        folds = KFold(8, shuffle=True, random_state=0)
        search = GridSearchCV(estimator, grid, cv=folds, scoring="neg_mean_squared_error", n_jobs=-1)
        searches.append((search.fit(x[train], y[train]).best_score_, search.predict(x[test])))
    return np.sqrt(np.mean((max(searches, key=lambda each: each[0])[1] - y[test]) ** 2))


def errors_of(library, strategy, name):
    errors = {}
    for label, recipe in RECIPES.items():
        errors[label] = library.validate(strategy, recipe, constituents=name).results[-1].rmsep
    selection = library.select(constituents=name, analysed=True)
    (fold,) = library.split(strategy, constituents=name).folds
    return errors | {label: peer_rmsep(*peer, selection, name, fold) for label, peer in peers().items()}


def main(folder=Path(__file__).parents[2] / "shared/data"):
    logging.disable(logging.WARNING)
    rows = []
    for file, (options, split, constituents) in TASKS.items():
        with TemporaryDirectory() as scratch:
            library = Library(Path(scratch) / "library")
            library.import_files([Path(folder) / f"{file}.csv.gz"], **options)
            for name, (mpls, local) in constituents.items():
                rows.append(
                    {"base MPLS": mpls, "base LOCAL": local} | errors_of(library, f"given:{split}", name)
                )
                if len(rows) == 1:
                    print(f"{'task':24}", *(f"{label:>10}" for label in rows[0]), " auto/base")
                figures = (f"{value:10.4f}" for value in (*rows[-1].values(), rows[-1]["auto"] / mpls))
                print(f"{file.partition('_')[0] + ' ' + name:24}", *figures, flush=True)
    means = (geometric_mean(row[label] / row["base MPLS"] for row in rows) for label in rows[0])
    print(f"{'geometric mean / base':24}", *(f"{mean:10.3f}" for mean in means))
    print("Targets: auto at most 0.87 overall and 1.10 on any task; MPLS and LOCAL within 3% of their bases.")


if __name__ == "__main__":
    main(*sys.argv[1:])
