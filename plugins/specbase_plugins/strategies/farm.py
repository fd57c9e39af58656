"""Farm-independent validation."""

from collections.abc import Iterator

from specbase.plugin import Fold, Population, Strategy
from specbase_plugins.strategies.group import each_value


class Farm(Strategy):
    """Hold out each farm in turn."""

    name = "farm"
    measures = "each farm predicted from the other farms alone: the error on a new farm"

    def split(self, samples: Population) -> Iterator[Fold]:
        return each_value(samples, "farm", self.name)
