"""What a shuffled split may put on both sides: twin rows, the rows of one group, or neighbours in time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Ints
from whyfit.data.table import Column, ColumnType, Table
from whyfit.diagnosis.evidence import Repeats
from whyfit.evaluation import twins
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments.echoes import disagreement
from whyfit.lazy import lazy
from whyfit.preprocess.inputs import Inputs
from whyfit.record import Json
from whyfit.spec.profile import is_named_like_an_id

FEWEST_GROUPS, MOST_GROUP_COLUMNS = 15, 3
MOST_ROWS_IN_AN_UNNAMED_GROUP = 50
CELLS_SHUFFLED = 4_000_000
_TIME = re.compile(r"(^|[^a-z])(time|timestamp|date|day|week|month|step|t)($|[^a-z])", re.IGNORECASE)
_BIRTH = re.compile(r"birth|born|dob|built|founded", re.IGNORECASE)


@dataclass(frozen=True)
class Mixing:
    own: Trial
    test: Table | None

    @property
    def study(self) -> Study:
        return self.own.study

    @lazy
    def repeats(self) -> Repeats:
        study, rows = self.study, self.study.labelled.rows
        units = twins.twins_among([(self._inputs, rows)])
        if not (share := _repeated(units).mean()):
            return Repeats(0, 0, 1)
        # With each column shuffled on its own, the rows that still repeat do so because the columns have few values.
        by_chance = _repeated(twins.twins_among(_Shuffled(self._inputs, rows))).mean()
        return Repeats(float(share), float(by_chance), _disagreement(study, units))

    def twins_in_test(self, rows: Ints, near_too: bool) -> Ints:
        """Which of these test rows have a twin among the training rows."""
        assert self.test
        own = self.study.labelled.rows
        units = twins.twins_among([(self._inputs, own), (Inputs.of(self.test, self._inputs.layout), rows)], near_too)
        return np.isin(units[len(own) :], units[: len(own)])

    def twins_apart(self) -> Json:
        return {"scheme": "twins", **({"ignore": self._ignored} if self._ignored else {})}

    def groups(self) -> Iterator[str]:
        """Columns that name things with several rows each, of which new rows will bring new ones."""
        rows = self.study.table.rows
        coded = (
            each
            for each in self._spare
            if each.whole or (not each.type.is_numeric and each.name not in self._inputs.layout.texts)
        )
        able = [each for each in coded if FEWEST_GROUPS <= each.distinct <= (rows - each.missing) / 1.5]
        likeliest = sorted(
            able, key=lambda each: (not is_named_like_an_id(each.name), each.type.is_numeric, -each.distinct)
        )
        return (each.name for each in likeliest[:MOST_GROUP_COLUMNS] if self._names_things(each))

    def period(self) -> str | None:
        """The first column that says when each row happened, unless the test rows are from the same time."""
        for column in self._spare:
            usable = column.distinct >= 30 and not column.missing and not _BIRTH.search(column.name)
            if usable and (column.type is ColumnType.DATETIME or self._counts_time(column)):
                return column.name if self.test is None or self._is_new_in_test(column) else None
        return None

    def _counts_time(self, column: Column) -> bool:
        named = column.type is ColumnType.NUMBER and _TIME.search(column.name)
        return bool(named and (np.diff(self.study.table.values(column.name)) >= 0).all())

    def _names_things(self, column: Column) -> bool:
        named, rows = is_named_like_an_id(column.name), self.study.table.rows - column.missing
        if self.test and column.name in self.test.by_name and (named or not column.type.is_numeric):
            return self._is_new_in_test(column)
        if named:
            return True
        if column.type.is_numeric and column.name not in self.own.recipe.ignore:
            return False
        if column.name not in self._inputs.layout.names:
            return self._known_by_its_rows(column)
        return rows / column.distinct <= MOST_ROWS_IN_AN_UNNAMED_GROUP and self._known_by_its_rows(column)

    def _known_by_its_rows(self, column: Column) -> bool:
        """By the other columns, a row's nearest neighbour is mostly of its own group."""
        study, rows = self.study, self.study.labelled.rows[:3000]
        if not (names := [name for name in self._inputs.layout.names if name != column.name]):
            return False
        _, nearest = twins.neighbours(twins.points([(study.inputs(names), rows)]), 1)
        groups = study.table.values(column.name)[rows]
        return bool((groups == groups[nearest[:, 0]]).mean() > 0.8)

    def _is_new_in_test(self, column: Column) -> bool:
        """Most test rows have a group that training lacks, or a later time."""
        assert self.test
        if column.name not in self.test.by_name:
            return True
        old, new = self.study.table, self.test
        if column.name in new.positions:
            before, after = old.values(column.name), new.values(column.name)
            is_group = is_named_like_an_id(column.name)
            return bool((~np.isin(after, before) if is_group else after > np.nanmax(before)).mean() > 0.5)
        if column.name in old.positions:
            return False
        return bool(
            np.isin(np.array(new.levels(column.name))[new.codes(column.name)], old.levels(column.name)).mean() < 0.5
        )

    @property
    def _spare(self) -> list[Column]:
        spec = self.study.plan.spec
        return [
            column
            for column in self.study.table.columns
            if column.name not in (spec.target, spec.weight) and not column.is_sparse
        ]

    @property
    def _ignored(self) -> list[str]:
        return self.own.recipe.ignore

    @lazy
    def _inputs(self) -> Inputs:
        return self.study.compared(self._ignored)


@dataclass(frozen=True)
class _Shuffled:
    """The rows with each column shuffled on its own, in parts, so that a long table is never copied whole."""

    inputs: Inputs
    rows: Ints

    def __iter__(self) -> Iterator[tuple[Inputs, Ints]]:
        random, parts = np.random.default_rng(0), len(self.rows) * self.inputs.values_per_row // CELLS_SHUFFLED + 1
        for rows in np.array_split(self.rows if parts == 1 else random.permutation(self.rows), parts):
            own = self.inputs.take(np.sort(rows))
            for each in (own.numbers, own.slots):
                random.permuted(each, axis=0, out=each)
            yield replace(own, terms=None if own.terms is None else _dealt(own.terms, random)), np.arange(len(rows))


def _dealt(terms: Any, random: np.random.Generator) -> Any:
    """With each value moved to the row of some other."""
    places = terms.tocoo()
    return sparse.csr_matrix((places.data, (random.permutation(places.row), places.col)), shape=terms.shape)


def _repeated(units: Ints) -> Ints:
    return np.bincount(units)[units] > 1


def _disagreement(study: Study, units: Ints) -> float:
    """How much twins' targets differ, as a share of how much any two rows' do."""
    order = np.argsort(units, kind="stable")
    target, pairs = study.labelled.truth[study.labelled.rows][order], np.diff(units[order]) == 0
    return float(disagreement(target, np.diff(target)[pairs], bool(study.labelled.classes)))
