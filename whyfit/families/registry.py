"""The families, by name."""

import importlib
from typing import Any, Literal

from whyfit.families.blend import Blend
from whyfit.families.boosting.family import Boosting
from whyfit.families.linear.logistic import Logistic
from whyfit.families.linear.regression import ElasticNet, Lasso, Linear, Ridge
from whyfit.families.mlp.family import Mlp
from whyfit.families.protocol import Family, Params
from whyfit.families.svm.family import Svm
from whyfit.families.trees import Forest, Tree
from whyfit.task import Task

_EACH: tuple[Family[Any], ...] = (
    Linear(),
    Ridge(),
    Lasso(),
    ElasticNet(),
    Logistic(),
    Svm(),
    Tree(),
    Forest(),
    Boosting(),
    Mlp(),
)
BLEND = Blend(_EACH)
_ALL = (*_EACH, BLEND)
FAMILIES = {family.name: family for family in _ALL}


class Auto(Params):
    """A search within the time limit."""

    family: Literal["auto"] = "auto"


PARAMS: dict[str, type[Params]] = {"auto": Auto} | {name: family.params for name, family in FAMILIES.items()}


def suited(task: Task, classes: int) -> list[Family[Any]]:
    return [family for family in _ALL if family.suits(task, classes)]


def warm_up() -> None:
    for family in _ALL:
        for library in family.libraries:
            importlib.import_module(library)
