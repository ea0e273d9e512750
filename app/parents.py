"""Runs that start from another run's model: to check it on new rows, or to go on training it."""

from pydantic import Field

from app.context import Context
from db import blobs
from db.errors import ConflictError
from whyfit import model_file
from whyfit.keepsake import Keepsake
from whyfit.parent import Parent
from whyfit.spec.fields import Labels


class CheckBody(Labels):
    dataset: str = Field(description="New rows, with or without the target.")


class CheckSpec(CheckBody):
    check: str


def parent(context: Context, run_id: str) -> Parent:
    """Without its model's weights, which checking a spec does not need."""
    model = model_file.load(context.result(run_id, blobs.MODEL), outline=True)
    try:
        return Parent(model, Keepsake.load(context.result(run_id, blobs.KEEPSAKE)))
    except FileNotFoundError:
        detail = "This run is from a release that kept none of its held-out rows. Rerun it, and use the new run."
        raise ConflictError("run_too_old", detail) from None
