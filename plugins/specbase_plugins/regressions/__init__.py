"""The built-in regressions."""

from specbase.plugin import Method, hookimpl
from specbase_plugins.regressions.auto.auto import Auto
from specbase_plugins.regressions.cls import Cls
from specbase_plugins.regressions.kernel import Kernel
from specbase_plugins.regressions.local import Local
from specbase_plugins.regressions.lwpls import WeightedLocal
from specbase_plugins.regressions.mlr import Mlr
from specbase_plugins.regressions.pcr import Pcr
from specbase_plugins.regressions.pls import Mpls, Pls


@hookimpl
def specbase_methods() -> list[type[Method]]:
    return [Auto, Cls, Kernel, Local, WeightedLocal, Mlr, Pcr, Pls, Mpls]
