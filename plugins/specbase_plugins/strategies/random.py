"""One random split."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from specbase.plugin import TEST, Fold, Population, Strategy


class Random(Strategy):
    """Hold out a random part of the samples."""

    name = "random"
    measures = "random samples like the training ones, not the error on a new season or farm"

    fraction: float = Field(0.25, gt=0, lt=1, description="The part that is held out")

    def split(self, samples: Population) -> Iterator[Fold]:
        rows = np.arange(len(samples))
        test = samples.draw(rows, max(1, round(len(rows) * self.fraction)))
        yield Fold("1", np.setdiff1d(rows, test), {TEST: test})
