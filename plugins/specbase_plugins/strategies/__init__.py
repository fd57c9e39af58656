"""The built-in strategies."""

from specbase.plugin import Method, hookimpl
from specbase_plugins.strategies.farm import Farm
from specbase_plugins.strategies.farm_mix import FarmMix
from specbase_plugins.strategies.forward import Forward
from specbase_plugins.strategies.gh import Gh
from specbase_plugins.strategies.given import Given
from specbase_plugins.strategies.group import Group
from specbase_plugins.strategies.kennard_stone import KennardStone
from specbase_plugins.strategies.kfold import KFold
from specbase_plugins.strategies.learning_curve import LearningCurve
from specbase_plugins.strategies.loo import LeaveOneOut
from specbase_plugins.strategies.random import Random
from specbase_plugins.strategies.temporal import Temporal


@hookimpl
def specbase_methods() -> list[type[Method]]:
    return [
        Farm,
        FarmMix,
        Forward,
        Gh,
        Given,
        Group,
        KennardStone,
        KFold,
        LearningCurve,
        LeaveOneOut,
        Random,
        Temporal,
    ]
