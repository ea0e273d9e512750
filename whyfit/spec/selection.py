"""The columns that a model sees under one list of ignored ones, and the limits on what they may be expanded to."""

from collections.abc import Collection
from dataclasses import dataclass

from whyfit.data.table import Column, ColumnType
from whyfit.errors import SpecError, quoted
from whyfit.preprocess.encoding import LEVELS_BESIDE_MEANS
from whyfit.preprocess.means import MOST_LEVELS
from whyfit.preprocess.options import MOST_CELLS, Preprocess
from whyfit.preprocess.parts import MISSING, PARTS, parts_of
from whyfit.preprocess.polynomial import count_terms
from whyfit.preprocess.terms import MOST_NGRAMS, SPARSE_SCALES
from whyfit.spec import roles
from whyfit.spec.profile import Profile, is_id

MOST_EXPANDED_FEATURES = 20_000
MOST_AXIS_CELLS = 50_000_000


@dataclass(frozen=True)
class Selection:
    names: tuple[str, ...]
    ids: tuple[str, ...]
    """Left out unasked."""
    plain: tuple[str, ...]
    """Those that are neither text nor sparse."""
    numeric: int
    groups: int
    levels: int
    sparse: int
    terms: int
    """Roughly: the sparse columns and the n-grams."""
    values: int
    """In a row, leaving out the terms that it does not have."""

    @classmethod
    def of(cls, profile: Profile, taken: Collection[str | None], included: Collection[str]) -> "Selection":
        rows, free = profile.rows, [column for column in profile.columns if column.name not in taken]
        ids = {c.name: c for c in free if c.name not in included and is_id(c, rows)}
        columns = [c for c in free if c.name not in ids]
        if not columns:
            unused = f" Ids are not used unless `include` names them: {quoted(ids)}." if ids else ""
            raise SpecError(f"No column is left to learn from.{unused} Ignore fewer, or add some.", "/ignore")
        for column in columns:
            roles.check_size(column, "/ignore")
        texts, sparse = [c for c in columns if c.type is ColumnType.TEXT], [c for c in columns if c.is_sparse]
        plain = [c for c in columns if c.type is not ColumnType.TEXT and not c.is_sparse]
        levels = [count for column in plain for count in _levels(column, rows)]
        held = sum(2 * c.words for c in texts) + sum(c.nonzeros or 0 for c in sparse) / rows
        return cls(
            names=tuple(c.name for c in columns),
            ids=tuple(ids),
            plain=tuple(c.name for c in plain),
            numeric=sum(c.type.is_numeric for c in plain),
            groups=len(levels),
            levels=sum(levels),
            sparse=len(sparse),
            terms=len(sparse) + sum(min(round(c.distinct * c.words / 4) + 1, MOST_NGRAMS) for c in texts),
            values=len(plain) + round(held) or 1,
        )

    @property
    def features(self) -> int:
        return self.numeric + self.levels + self.terms

    def check(self, options: Preprocess, rows: int) -> None:
        if self.levels > MOST_EXPANDED_FEATURES:
            detail = f"The categories make {self.levels:,} features; the limit is {MOST_EXPANDED_FEATURES:,}."
            raise SpecError(f"{detail} Ignore those with the most values.", "/ignore")
        if self.sparse and options.scale not in SPARSE_SCALES:
            detail = f'"{options.scale}" would fill in the zeros of the sparse columns.'
            raise SpecError(f"{detail} Choose from {quoted(SPARSE_SCALES)}.", "/preprocess/scale")
        degree = options.polynomial
        dense_only = {"polynomial": degree > 1, "outliers": options.outliers != "keep", "augment": options.augment}
        if self.sparse and (step := next(filter(dense_only.get, dense_only), None)):
            raise SpecError(f'"{step}" does not work on sparse columns. Leave it out.', f"/preprocess/{step}")
        products = count_terms(min(self.numeric, options.select or self.numeric), degree)
        if options.augment and rows * (1 + options.augment.copies) * max(self.values, products) > MOST_CELLS:
            detail = f"With the copies there would be over {MOST_CELLS:,} numbers. Make fewer."
            raise SpecError(detail, "/preprocess/augment/copies")
        if degree > 1 and products > (most := min(MOST_EXPANDED_FEATURES, MOST_CELLS // rows)):
            raise SpecError(
                f"Degree {degree} on {self.numeric:,} columns makes {products:,} features; the limit for "
                f"{rows:,} rows is {most:,}. Lower the degree, or ignore some columns.",
                "/preprocess/polynomial",
            )
        width = products + min(self.levels + self.terms, options.select or self.features)
        if options.reduce and min(options.reduce, width) > (most := min(MOST_AXIS_CELLS // width, MOST_CELLS // rows)):
            detail = f"For {rows:,} rows of {width:,} features the limit is {most:,} components."
            raise SpecError(f"{detail} Ask for fewer.", "/preprocess/reduce")


def _levels(column: Column, rows: int) -> list[int]:
    """The one-hot features of each of its groups."""
    if column.type.is_numeric:
        return [1 if part == MISSING else len(PARTS[part].levels) for part in parts_of(column, rows)]
    return [column.distinct + 1 if column.distinct <= MOST_LEVELS else LEVELS_BESIDE_MEANS]
