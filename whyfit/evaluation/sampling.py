"""A search over ranges. Optuna proposes each candidate, and one that starts badly is not finished.

Both are steered by the first folds alone, so that the others are left to say how lucky the winner is."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from whyfit.budget import Budget
from whyfit.errors import DataError, SpecError
from whyfit.evaluation.crossval import Pruned, cross_validate
from whyfit.evaluation.search import SEARCH_SHARE, Search
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial, Tried
from whyfit.families.registry import FAMILIES
from whyfit.record import Json
from whyfit.spec import search
from whyfit.spec.plan import Candidate

STEERING_SHARE = 0.4
"""Of the first repeat's folds."""
FEWEST_AT_RANDOM = 5


def search_ranges(
    study: Study, budget: Budget, progress: Callable[[float], None], secure: Callable[[Search], None]
) -> Search:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    plan, budget = study.plan, budget.share(SEARCH_SHARE)
    at_random, sign = max(plan.spec.trials // 4, FEWEST_AT_RANDOM), -1 if study.metric.higher_is_better else 1
    sampler = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=at_random, seed=plan.spec.seed))
    parts = sum(len(fold.parts) for fold in study.folds if not fold.repeat)
    steering = max(round(STEERING_SHARE * parts), 1)
    best: Trial | None = None
    secured, longest, known = None, 0.0, dict[str, float]()
    tried, pruned, failures = list[Tried](), list[Candidate](), list[DataError]()

    def goes_on(candidate: Candidate, tallies: Any) -> bool:
        """`tallies` are for each setting, and for each part so far."""
        scores = sign * study.metric.score(tallies[:, :steering].sum(axis=1), study.labelled.goal)
        earlier, known[candidate.key] = (
            [*known.values()],
            min((each for each in scores if math.isfinite(each)), default=math.inf),
        )
        return len(earlier) < at_random or known[candidate.key] <= statistics.median(earlier)

    for at in range(plan.spec.trials):
        if best and budget.left < longest:
            return Search(best, tried, plan.spec.trials - at, failures, pruned, steering)
        asked, start = sampler.ask(), time.monotonic()
        try:
            candidate = plan.candidate(search.patch_of(_point(study, asked), plan.sent.get("model", {})))
            if best and best is not secured and not FAMILIES[candidate.recipe.model.family].keeps_time:
                secure(Search(secured := best, tried, 0, failures, pruned, steering))
            if candidate.key not in known:
                trials = cross_validate(study, [candidate], budget, False, gate=(steering, partial(goes_on, candidate)))
                tried += [each.as_tried() for each in trials]
                best = min(filter(None, [best, *trials]), key=lambda each: each.rank)
        except Pruned:
            pruned.append(candidate)
        except (SpecError, DataError) as error:  # some corners of the ranges do not go together
            failures.append(DataError(str(error)))
            sampler.tell(asked, state=optuna.trial.TrialState.FAIL)
            continue
        sampler.tell(asked, float(known[candidate.key]))
        longest = max(longest, time.monotonic() - start)
        progress((at + 1) / plan.spec.trials)
    if best is None:
        raise failures[0]
    return Search(best, tried, 0, failures, pruned, steering)


def _point(study: Study, asked: Any) -> Json:
    point = {}
    for path, values in study.plan.axes.items():
        if isinstance(values, list):
            point[path] = values[asked.suggest_categorical(path, range(len(values)))]
        elif isinstance(values.low, int):
            point[path] = asked.suggest_int(path, values.low, values.high, log=values.log)
        else:
            value = float(f"{asked.suggest_float(path, values.low, values.high, log=values.log):.4g}")
            point[path] = min(max(value, values.low), values.high)
    return point
