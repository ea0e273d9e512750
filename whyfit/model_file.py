"""A model as one zip file: a JSON manifest and safetensors arrays. Loading it runs no code."""

import json
import zipfile
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from whyfit.arrays import Arrays
from whyfit.data.table import Column, ColumnType
from whyfit.errors import DataError
from whyfit.families.registry import PARAMS
from whyfit.model import Model
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.options import Preprocess
from whyfit.record import Json
from whyfit.task import Goal

FORMAT_VERSION = 3
PARTS = ("encoder", "predictor", "about")


def save(model: Model, path: Path | str) -> None:
    manifest = {
        "format_version": FORMAT_VERSION,
        "columns": [[column.name, column.type, column.notation] for column in model.columns],
        "traits": {at: traits for at, column in enumerate(model.columns) if (traits := _traits(column))},
        **{field.name: getattr(model.layout, field.name) for field in fields(Layout)},
        "target": model.target,
        "classes": model.classes,
        "goal": asdict(model.goal),
        "model": model.params.model_dump(),
        "preprocess": model.preprocess.model_dump(),
    }
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("manifest.json", json.dumps(manifest))
        for part in model.arrays:
            arrays = {name: np.ascontiguousarray(array) for name, array in model.arrays[part].items()}
            file.writestr(f"{part}.safetensors", safetensors.save(arrays))


def load(path: Path | str, *, outline: bool = False) -> Model:
    """An `outline` has no arrays, and so cannot predict."""
    try:
        with zipfile.ZipFile(path) as file:
            manifest = json.loads(file.read("manifest.json"))
            if (version := manifest["format_version"]) > FORMAT_VERSION:
                raise DataError(f"The model file has format {version}, newer than {FORMAT_VERSION}. Upgrade whyfit.")
            parts = [*PARTS, *(["residuals"] if "residuals.safetensors" in file.namelist() else [])]
            arrays: dict[str, Arrays] = {
                part: safetensors.load(file.read(f"{part}.safetensors")) for part in parts if not outline
            }
    except (zipfile.BadZipFile, KeyError, ValueError, SafetensorError) as error:
        raise DataError(f"{path} is not a whyfit model file ({error}). Download it again.") from error
    traits = manifest.get("traits", {})
    return Model(
        [
            Column(name, ColumnType(kind), notation=notation, **traits.get(str(at), {}))
            for at, (name, kind, notation) in enumerate(manifest["columns"])
        ],
        Layout(**{field.name: manifest[field.name] for field in fields(Layout) if field.name in manifest}),
        manifest["target"],
        manifest["classes"],
        Goal(**manifest["goal"]),
        PARAMS[manifest["model"]["family"]].model_validate(manifest["model"]),
        Preprocess.model_validate(manifest["preprocess"]),
        arrays,
    )


def _traits(column: Column) -> Json:
    """What else decides how new rows are read."""
    if column.type is ColumnType.CATEGORY:
        return {"spellings": column.spellings, "top": column.top}
    return {"nonzeros": 0} if column.is_sparse else {}
