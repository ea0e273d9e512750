"""A spec checked against a table's profile, with its defaults filled in. What can be refused early is refused here."""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from whyfit.data.table import Column
from whyfit.errors import Fault, SpecError
from whyfit.families.protocol import Change, Family, Problem, When
from whyfit.families.registry import FAMILIES, Auto, suited
from whyfit.lazy import lazy
from whyfit.preprocess.encoding import DENSE_TERMS
from whyfit.preprocess.polynomial import count_terms
from whyfit.record import Json
from whyfit.spec import patch, roles, search, suitability
from whyfit.spec.fields import ByGroup, ByTime, MetricName, Recipe, Spec
from whyfit.spec.inheritance import Inheritance
from whyfit.spec.new_rows import check_new_rows
from whyfit.spec.parsing import parse, pointer
from whyfit.spec.profile import Profile
from whyfit.spec.selection import Selection
from whyfit.task import Task

MOST_TERMS_TO_PROBE = 2000
"""For a model that is not linear."""


@dataclass(frozen=True)
class Candidate:
    patch: Json
    """Turns the spec as it was sent into this candidate alone."""
    recipe: Recipe

    @lazy
    def key(self) -> str:
        return self.recipe.model_dump_json()

    @lazy
    def path(self) -> tuple[Hashable, Hashable, Hashable]:
        """Candidates that have the same one can be fitted together."""
        recipe = self.recipe
        return tuple(recipe.ignore), recipe.preprocess, FAMILIES[recipe.model.family].path(recipe.model)


@dataclass(frozen=True)
class Plan:
    sent: Json
    spec: Spec
    """With its task, its metric and its time limit filled in."""
    profile: Profile
    task: Task
    metric: MetricName
    time_limit: float
    has_gpu: Callable[[], bool]
    inheritance: Inheritance | None = None
    _selections: dict[tuple[str, ...], Selection] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        document: Json,
        profile: Profile,
        has_gpu: Callable[[], bool] = lambda: False,
        inheritance: Inheritance | None = None,
    ) -> "Plan":
        """`has_gpu` is asked only if the answer matters."""
        document = inheritance.under(document) if inheritance else document
        spec = parse(Spec, document)
        if spec.continue_from is not None and not inheritance:
            raise SpecError("In Python, pass the earlier result as `parent`.", "/continue_from")
        target = profile.column(spec.target, "/target")
        task = roles.infer_task(spec, target, profile.rows)
        roles.check_target(target, task, spec.task is not None, profile.rows)
        roles.check_weight(spec, profile)
        roles.check_validation(spec, profile, profile.rows - target.missing)
        metric = roles.metric_for(spec, task)
        time_limit = spec.time_limit or (60 if isinstance(spec.model, Auto) else 3600)
        positive = roles.positive_class(spec, target, task)
        filled = {"task": task, "metric": metric, "time_limit": time_limit, "positive": positive}
        plan = cls(document, spec.model_copy(update=filled), profile, task, metric, time_limit, has_gpu, inheritance)
        plan.device  # noqa: B018  (it builds the candidates, which checks them)
        return plan

    @lazy
    def device(self) -> str:
        together = Counter(each.path for each in self.candidates)
        gains = [self._gains_from_gpu(each.recipe, together[each.path]) for each in self.candidates]
        return suitability.device_for(self.spec, gains, self.has_gpu)

    @lazy
    def candidates(self) -> list[Candidate]:
        candidates = []
        for at, change in enumerate(search.patches(self.spec.search, self.sent.get("model", {}))):
            try:
                candidate = self.candidate(change)
                if self.inheritance and (where := self.inheritance.difference(candidate.recipe)):
                    raise SpecError("That is fixed by the model that this run goes on training. Leave it out.", where)
                if isinstance(candidate.recipe.model, Auto) and search.has_ranges(self.spec.search):
                    raise SpecError("A search over ranges needs a family. Set model.family.", "/model/family")
                if isinstance(candidate.recipe.model, Auto):
                    candidates += [self.candidate(patch.compose(change, probe.patch)) for probe in self.probes]
                else:
                    candidates.append(candidate)
            except SpecError as error:
                if not self.spec.search:
                    raise
                first, *others = (Fault(f.detail, search.locate(self.spec.search, at, f.pointer)) for f in error.faults)
                raise SpecError(first.detail, first.pointer, *others) from None
        return list({each.key: each for each in candidates}.values())

    @lazy
    def axes(self) -> dict[str, list[Any] | search.Range]:
        """Of a search over ranges. A range's ends are integers only if its field takes nothing between them."""
        assert isinstance(self.spec.search, dict)
        axes: dict[str, list[Any] | search.Range] = dict(self.spec.search)
        for path, values in self.spec.search.items():
            if isinstance(values, dict):
                axes[path] = span = search.Range(**values)
                with suppress(SpecError):
                    if isinstance(span.low, int) and isinstance(span.high, int):
                        self.candidate(patch.compose(self.candidates[0].patch, patch.nested(path, span.high - 0.5)))
                    axes[path] = search.Range(low=float(span.low), high=float(span.high), log=span.log)
        return axes

    def continues(self, recipe: Recipe) -> bool:
        """It goes on training the parent's model. Any other recipe starts afresh."""
        return bool(self.inheritance and not self.inheritance.difference(recipe))

    @property
    def columns_in_use(self) -> list[str]:
        """By any candidate."""
        selections = {tuple(each.recipe.ignore): self.selection(each.recipe) for each in self.candidates}
        return list(dict.fromkeys(name for each in selections.values() for name in each.names))

    @property
    def probes(self) -> list[Change]:
        return [probe for probe in self.contenders if probe.when is When.ALWAYS]

    @lazy
    def contenders(self) -> list[Change]:
        """The probes, and the models that are worth trying as remedies."""
        return self._suited(lambda family, weight: family.probe(self.profile.rows, weight))

    def entrants(self, rows: int) -> list[Change]:
        """The models that `auto` starts from, the cheapest first."""
        found = self._suited(lambda family, weight: family.entrant(rows, weight))
        return sorted(found, key=lambda each: not FAMILIES[each.patch["model"]["family"]].keeps_time)

    @property
    def is_auto(self) -> bool:
        return isinstance(self.spec.model, Auto) and not self.spec.search

    def _suited(self, start: Callable[[Family[Any], float], Change | None]) -> list[Change]:
        weight = self.profile.by_name[self.spec.weight].mean if self.spec.weight is not None else None
        found = [*filter(None, (start(family, weight or 1.0) for family in suited(self.task, self.classes)))]
        if self.selection(self.spec).terms <= MOST_TERMS_TO_PROBE:
            return found
        fewer = {"preprocess": {"max_terms": MOST_TERMS_TO_PROBE}}
        return [
            each if FAMILIES[each.patch["model"]["family"]].linear else replace(each, patch=each.patch | fewer)
            for each in found
        ]

    @property
    def tunes_threshold(self) -> bool:
        return self.classes == 2 and self.metric in ("f1", "balanced_accuracy") and self.spec.threshold is None

    @property
    def classes(self) -> int:
        if self.inheritance:
            return self.inheritance.classes
        return self.target.distinct if self.task == "classification" else 0

    @property
    def target(self) -> Column:
        return self.profile.by_name[self.spec.target]

    def candidate(self, change: Json) -> Candidate:
        varied = {name: value for name, value in self.sent.items() if name in Recipe.model_fields}
        recipe = parse(Recipe, patch.apply(varied, change))
        if self.selection(recipe).sparse and "scale" not in recipe.preprocess.model_fields_set:
            # Divided by their deviations, the rarest columns would drown out the rest.
            recipe = recipe.model_copy(update={"preprocess": recipe.preprocess.model_copy(update={"scale": "minmax"})})
        self.selection(recipe).check(recipe.preprocess, self.profile.rows)
        suitability.check_steps(recipe.preprocess, self.target, self.task)
        if recipe.preprocess.replay and not self.continues(recipe):
            raise SpecError("Only a run with continue_from has old rows to replay.", "/preprocess/replay")
        if family := FAMILIES.get(recipe.model.family):
            suitability.check_family(family, self.target, self.task, self.classes)
            recipe = recipe.model_copy(update={"model": family.resolve(recipe.model, self.problem(recipe))})
        return Candidate(change, recipe)

    def rerun_patch(self, candidate: Candidate) -> Json:
        """The patch under which a rerun trains this candidate alone, on the same task."""
        change = candidate.patch | ({"search": None} if self.spec.search else {})
        if self.inheritance and not self.continues(candidate.recipe):
            inherited = {name: self.sent[name] for name in self.inheritance.patch}
            change = patch.compose(inherited, change) | {"continue_from": None}
        if self.sent.get("device") == "gpu" and self._gains_from_gpu(candidate.recipe, 1) is None:
            change["device"] = None
        spec = parse(Spec, patch.apply(self.sent, change))
        same_task = roles.infer_task(spec, self.target, self.profile.rows) == self.task
        return change if same_task else change | {"task": self.task}

    def resolved(self, recipe: Recipe | None = None) -> Json:
        """The spec in full. With a recipe, it shows what the search and the penalty path chose."""
        if recipe is None:
            recipe = self.candidates[0].recipe if len(self.candidates) == 1 else self.spec
        chosen = {"ignore": [*recipe.ignore, *self.selection(recipe).ids], "preprocess": recipe.preprocess}
        return self.spec.model_copy(update={**chosen, "model": recipe.model, "device": self.device}).model_dump(
            mode="json"
        )

    def selection(self, recipe: Recipe) -> Selection:
        key = tuple(recipe.ignore)
        if key not in self._selections:
            for where, names in (("ignore", key), ("include", self.spec.include)):
                for at, name in enumerate(names):
                    self.profile.column(name, pointer(where, at))
            ordering = [self.spec.validation.column] if isinstance(self.spec.validation, ByTime) else []
            self._selections[key] = Selection.of(self.profile, self._taken(recipe), {*self.spec.include, *ordering})
        return self._selections[key]

    def check_test(self, test: Profile) -> None:
        check_new_rows(test, self.profile, self.columns_in_use, self.spec.target)

    def problem(self, recipe: Recipe) -> Problem:
        selection, options = self.selection(recipe), recipe.preprocess
        numeric = count_terms(selection.numeric, options.polynomial) + min(selection.terms, DENSE_TERMS)
        rows = min(self.profile.rows - self.target.missing, options.max_rows or self.profile.rows)
        if options.reduce:
            return Problem(self.classes, rows, min(options.reduce, numeric + selection.features), 0, 0)
        return Problem(
            self.classes, rows, numeric, selection.groups, selection.levels, selection.terms, selection.values
        )

    def _gains_from_gpu(self, recipe: Recipe, candidates: int) -> bool | None:
        models = candidates * self.spec.validation.fits + 1
        return FAMILIES[recipe.model.family].gains_from_gpu(recipe.model, self.problem(recipe), models)

    def _taken(self, recipe: Recipe) -> set[str | None]:
        # Held-out groups are never among the training ones, so the group's name can only mislead.
        group = self.spec.validation.column if isinstance(self.spec.validation, ByGroup) else None
        return {self.spec.target, self.spec.weight, group, *recipe.ignore}
