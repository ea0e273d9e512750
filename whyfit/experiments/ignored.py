"""The ignored columns that are fit to learn from: no id, no leak, and none that the test rows lack."""

from whyfit.diagnosis.leakage import MOST_UNEXPLAINED, restates
from whyfit.evaluation.trial import Trial
from whyfit.experiments.echoes import find_echo, unexplained
from whyfit.experiments.lab import Lab
from whyfit.experiments.on_test import TestRows
from whyfit.spec.profile import is_id_like, is_named_like_an_id


def usable_ignored(own: Trial, lab: Lab, test: TestRows | None) -> list[str]:
    study, ignore = own.study, own.recipe.ignore
    usable = study.plan.selection(own.recipe.model_copy(update={"ignore": []})).names
    names = [
        name
        for name in usable
        if name in ignore
        and not (is_named_like_an_id(name) or is_id_like(study.table.by_name[name], study.table.rows))
        and (test is None or test.holds(name))
    ]
    shares = unexplained(study, names) if names else {}

    def leaks(name: str) -> bool:
        """With the others still ignored, since two leaks would hide each other."""
        echo = find_echo(own, lab, [other for other in ignore if other != name], among=[name])
        return bool(echo and restates(echo))

    return [name for name in names if shares[name] > MOST_UNEXPLAINED or not leaks(name)]
