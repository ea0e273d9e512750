"""A finished run that another one checks, or goes on training."""

from dataclasses import dataclass, replace

import numpy as np

from whyfit.data.table import Column
from whyfit.errors import DataError, SpecError
from whyfit.families.constant import Constant
from whyfit.families.registry import FAMILIES
from whyfit.keepsake import Keepsake
from whyfit.lazy import lazy
from whyfit.model import Model
from whyfit.preprocess import target
from whyfit.preprocess.start import Start
from whyfit.spec.inheritance import ENCODING, Inheritance
from whyfit.spec.plan import Plan
from whyfit.spec.profile import Profile, is_id

FIELD = "/continue_from"


@dataclass(frozen=True)
class Parent:
    model: Model
    keepsake: Keepsake

    @property
    def columns(self) -> list[Column]:
        """To read new rows by: the model's, with the target and the weight in their own types."""
        roles = {column.name: column for column in self.keepsake.facts.roles}
        return [roles.get(column.name, column) for column in self.model.columns]

    def plan(self) -> Plan:
        """The run's own, on the columns that its model uses."""
        model, facts = self.model, self.keepsake.facts
        needed = {*model.layout.names, *(column.name for column in facts.roles)}
        spec = facts.spec | {
            "model": model.params.model_dump(),
            "validation": {"folds": 2},
            "include": [*model.layout.plain, *model.layout.texts],
        }
        return Plan.of(spec, Profile([column for column in self.columns if column.name in needed], facts.table_rows))

    def inheritance(self, profile: Profile) -> Inheritance:
        """What a run that goes on training this model, on a table with this profile, cannot change."""
        model, spec = self.model, self.keepsake.facts.spec
        if (structure := FAMILIES[model.params.family].structure(model.params)) is None:
            raise SpecError(
                f'Only mlp and boosting can go on training, and that run is "{model.params.family}".', FIELD
            )
        used = {*model.layout.plain, *model.layout.texts}
        for old in (each for each in model.columns if each.name in used):
            if (new := profile.by_name.get(old.name)) is None:
                raise SpecError(f'The dataset has no column "{old.name}", which the model needs. Add it.', "/dataset")
            if (new.type.is_numeric or old.type.is_numeric) and new.type is not old.type:
                detail = f'"{old.name}" is a {new.type} here and was a {old.type} for the model.'
                raise SpecError(f"{detail} Upload it with ?types={old.name}:{old.type}.", "/dataset")
        others = [each for each in profile.columns if not each.is_sparse and each.name != model.target]
        patch = {
            "target": model.target,
            "task": spec["task"],
            "metric": spec["metric"],
            "ignore": [
                each.name for each in others if each.name not in used and each.name not in model.layout.sparse_places
            ],
            "include": [each.name for each in others if each.name in used and is_id(each, profile.rows)],
            "preprocess": model.preprocess.model_dump(include=ENCODING, exclude_none=True),
            "model": {"family": model.params.family, **structure},
        }
        return Inheritance(patch, len(model.classes))

    def of_a_fold(self) -> "Parent | None":
        """With a fold's model in place of the final one, if one was kept."""
        kept = self.keepsake.arrays
        if "unseen" not in kept:
            return None
        parts = {
            part: {name.partition("/")[2]: each for name, each in kept.items() if name.startswith(f"{part}/")}
            for part in ("encoder", "predictor")
        }
        return replace(self, model=replace(self.model, arrays=self.model.arrays | parts))

    @lazy
    def start(self) -> Start:
        """The rows on which forgetting is measured are never replayed."""
        pipeline, arrays = self.model.pipeline, self.keepsake.arrays
        if isinstance(pipeline.predictor, Constant):
            raise DataError("That run had nothing to learn from, so it has no model to go on with. Train a new one.")
        rows = np.delete(np.arange(len(arrays["truth"])), arrays.get("unseen", []))
        learned = target.forward(self.model.preprocess.target, arrays["truth"][rows])
        old = self.keepsake.inputs(self.model.layout).take(rows)
        return Start(pipeline.encoder, pipeline.predictor, pipeline.seen, old, learned)
