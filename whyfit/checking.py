"""A stored model against new rows."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from whyfit.answers.strangers import warnings_of
from whyfit.data.given import source_of
from whyfit.data.read import read_table
from whyfit.data.table import Table
from whyfit.diagnosis.evidence import Fit
from whyfit.diagnosis.mismatch import is_harmed
from whyfit.diagnosis.records import Diagnosis
from whyfit.diagnosis.verdict import diagnose_check
from whyfit.estimate import Estimate
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.scoring import Tallies, figures
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments.changes_in_test import explained, without_target
from whyfit.experiments.lab import measure
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.own import bare_evidence
from whyfit.host import Host
from whyfit.parent import Parent
from whyfit.preprocess.rows import Cell, Rows
from whyfit.record import Label, Record
from whyfit.spec.profile import Profile
from whyfit.threads import blas_threads


class Checked(Record):
    diagnosis: Diagnosis
    warnings: list[str]


def check(parent: Parent, rows: Any) -> Checked:
    """Diagnoses mismatch on a file or a data frame, with or without their targets. It needs no training dataset."""
    model, facts, source = parent.model, parent.keepsake.facts, source_of(rows)
    with warnings.catch_warnings(action="ignore"), blas_threads(1):
        own = _kept_trial(parent)
        table = read_table(source.rows, source.options, like=parent.columns)
        own.study.plan.check_test(Profile(table.columns, table.rows))
        test, sampled = TestRows(own.study, table), measure(own)
        share = (len(own.study.labelled.rows) / facts.rows) ** 0.5
        (loss, score, *training), (flat_loss, flat_score) = facts.own, facts.baseline
        fit = Fit(_around(loss, sampled.loss, share), _around(score, sampled.score, share), *training)
        constant = Fit(Estimate.exactly(flat_loss), Estimate.exactly(flat_score), flat_loss, flat_score)
        evidence = bare_evidence(own.study, model.params.family, constant, fit)
        pipeline = model.pipeline
        evidence = replace(
            evidence,
            held_out_rows=facts.rows,
            class_shares=_shares(own.study.labelled),
            test=(found := test.evidence(own, pipeline)),
        )
        if found.own is None:
            evidence = replace(evidence, test=without_target(test, found, own, pipeline))
        elif is_harmed(evidence):
            evidence = replace(evidence, test=explained(test, found, own, pipeline))
        told = [*(test.labelled.warnings if test.labelled else ()), *warnings_of(table, model.layout)]
        return Checked(diagnosis=diagnose_check(evidence, own.study.plan.metric), warnings=told)


def _kept_trial(parent: Parent) -> Trial:
    """The kept rows as one fold's held-out rows."""
    model, kept, plan = parent.model, parent.keepsake, parent.plan()
    inputs, truth, by_name = kept.inputs(model.layout), kept.arrays["truth"], plan.profile.by_name
    columns = (
        replace(by_name[name], distinct=len(np.unique(values)))
        for name, values in zip(model.layout.numeric, inputs.numbers.T, strict=True)
    )
    centre = 0.0 if model.classes else float(truth.mean())
    labelled = Labelled(np.arange(len(truth)), truth, kept.arrays.get("weights"), model.classes, model.goal, centre, [])
    (candidate,), rows = plan.candidates, Rows((Cell(labelled.rows),))
    known = {plan.selection(candidate.recipe).names: inputs}
    study = Study(Table(tuple(columns), inputs.numbers, pl.DataFrame()), plan, labelled, Host(), _inputs=known)
    study = study.on_folds([Fold(rows, rows, (rows,), 0, 0)])
    tallies = [Tallies.of(study, labelled.answers(labelled.rows), [kept.forecast])]
    scored = figures(study, tallies, tallies)[0]
    return Trial(study, candidate, candidate.recipe, *scored, frozenset(), [], lambda: [kept.forecast], None)


def _shares(labelled: Labelled) -> dict[Label, float]:
    counts = np.bincount(labelled.truth, minlength=len(labelled.classes)).tolist() if labelled.classes else []
    return {label: count / len(labelled.truth) for label, count in zip(labelled.classes, counts, strict=True)}


def _around(value: float, sampled: Estimate, share: float) -> Estimate:
    """The figure of all the held-out rows, with the noise that the kept ones show that it has."""
    return Estimate(value, lambda: value + (sampled.draws - sampled.value) * share)
