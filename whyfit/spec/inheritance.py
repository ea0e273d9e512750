"""What a run takes over from the one whose model it goes on training."""

from dataclasses import dataclass

from whyfit.errors import SpecError
from whyfit.record import Json
from whyfit.spec import patch
from whyfit.spec.fields import Recipe

ENCODING = {"scale", "polynomial", "target", "select", "max_terms", "reduce"}
"""The steps of `preprocess` that the model's own features rest on."""


@dataclass(frozen=True)
class Inheritance:
    patch: Json
    classes: int

    def under(self, document: Json) -> Json:
        """The spec with what it leaves out filled in."""
        for name in ("target", "task"):
            if document.get(name) not in (None, self.patch[name]):
                raise SpecError(
                    f'The model\'s {name} is "{self.patch[name]}". Use that, or train a new one.', f"/{name}"
                )
        ignored = document.get("ignore")
        if isinstance(ignored, list) and any(name not in self.patch["ignore"] for name in ignored):
            raise SpecError("The model's columns are fixed, and all others are ignored. Leave `ignore` out.", "/ignore")
        stated = {name: value for name, value in document.items() if value is not None}
        return patch.apply(self.patch, stated) | {"ignore": self.patch["ignore"]}

    def difference(self, recipe: Recipe) -> str | None:
        """The pointer to what keeps a recipe from going on with the model, if anything does."""
        own = {"model": recipe.model.model_dump(), "preprocess": recipe.preprocess.model_dump(include=ENCODING)}
        fixed = {"model": self.patch["model"], "preprocess": dict.fromkeys(ENCODING) | self.patch["preprocess"]}
        paths = (
            f"/{part}/{name}" for part in fixed for name, value in fixed[part].items() if own[part].get(name) != value
        )
        return next(paths, None if recipe.ignore == self.patch["ignore"] else "/ignore")
