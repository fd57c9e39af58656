"""A split that a field spells out."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from specbase.plugin import TEST, Fold, InputError, Population, Strategy, note, unknown_name


class Given(Strategy):
    """Train on the samples with some values of a field, and hold out those with others."""

    name = "given"
    measures = "the samples that were marked as held out"

    field: str = Field(examples=["set"], description="The field that holds the split")
    train: tuple[str, ...] = Field(("train",), min_length=1, description="Its values for training")
    test: tuple[str, ...] = Field((), description="Its values to hold out, a set each. The default is the rest")

    def split(self, samples: Population) -> Iterator[Fold]:
        labels = samples.column(self.field)
        known = sorted(set(labels.tolist()) - {""})
        for value in (*self.train, *self.test):
            if value not in known:
                raise unknown_name(f"value of {self.field}", value, known)
        if both := set(self.train) & set(self.test):
            raise InputError(f"given: '{both.pop()}' is in both train and test. Keep it in one.")
        tested = list(dict.fromkeys(self.test)) or [value for value in known if value not in self.train]
        if unused := int(np.sum(~np.isin(labels, [*self.train, *tested]))):
            note(f"Left out {unused} samples whose {self.field} is in neither train nor test.")
        held_out = {value if len(tested) > 1 else TEST: np.flatnonzero(labels == value) for value in tested}
        yield Fold("1", np.flatnonzero(np.isin(labels, self.train)), held_out)
