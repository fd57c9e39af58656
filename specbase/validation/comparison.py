"""Two models on the same samples."""

from collections.abc import Iterator

import numpy as np

from specbase.core.arrays import Floats
from specbase.numerics.bootstrap import interval, resampled_errors
from specbase.numerics.statistics import rms, sd
from specbase.validation.held_out import HeldOut
from specbase.validation.records import Comparison

NO_WINNER = "no clear winner"
ROUNDING_PERCENT = 1e-6


def compare(baseline: HeldOut, other: HeldOut, seed: int) -> Iterator[Comparison]:
    """The % reductions in error, with 95% intervals. A winner's interval for RMSEP excludes 0."""
    for name, inside in baseline.each_set():
        if not inside.any():
            continue
        errors = np.column_stack([baseline.errors[inside], other.errors[inside]])
        resampled = resampled_errors(errors, baseline.groups[inside], seed)
        rmsep_range, sepc_range = (_interval(each) for each in resampled or (None, None))
        lower, upper = (bound or 0 for bound in rmsep_range)
        winner = (
            other.model if lower > ROUNDING_PERCENT else baseline.model if upper < -ROUNDING_PERCENT else None
        )
        yield Comparison(
            constituent=baseline.constituent.name,
            strategy=baseline.strategy,
            set=name,
            baseline=baseline.model,
            model=other.model,
            n=len(errors),
            rmsep_reduction=_reduction(*map(rms, errors.T)),
            rmsep_reduction_lower=rmsep_range[0],
            rmsep_reduction_upper=rmsep_range[1],
            sepc_reduction=_reduction(*map(sd, errors.T)),
            sepc_reduction_lower=sepc_range[0],
            sepc_reduction_upper=sepc_range[1],
            winner=winner,
            verdict=f"{winner} is better" if winner else NO_WINNER,
        )


def _reduction(before: float | None, after: float | None) -> float | None:
    return 100 * (1 - after / before) if before and after is not None else None


def _interval(pairs: Floats | None) -> tuple[float | None, float | None]:
    if pairs is None or not (defined := pairs[:, 0] > 0).any():
        return None, None
    return interval(100 * (1 - pairs[defined, 1] / pairs[defined, 0]))
