"""Each kind of fault gets its verdict, its explanation, and remedies that keep their promise."""

import re
from dataclasses import replace
from functools import cache

import pytest

from tests.support.planted import planted
from tests.support.tables import QUICK
from whyfit.spec.patch import apply

CASES = planted(0)


@cache
def diagnosed(name):
    return CASES[name].diagnose()


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_the_planted_one_and_each_remedy_s_rerun_gets_its_score(name):
    case, diagnosis = CASES[name], diagnosed(name)
    assert diagnosis.verdict == case.verdict
    assert 2 <= len(re.findall(r"\.( |$)", diagnosis.summary)) <= 3
    assert "not_tested" not in [finding.code for finding in diagnosis.findings]
    for remedy in (each for each in diagnosis.remedies if each.patch):
        rerun = case.diagnose(apply(case.whole_spec, remedy.patch) | QUICK)
        assert rerun.scores.validation == pytest.approx(remedy.measured.after, rel=1e-9)


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("two echoes", {"ignore": ["g", "h"]}),
        ("rows that nearly repeat", {"validation": {"scheme": "twins"}}),
        ("patients on both sides", {"validation": {"scheme": "group", "column": "patient_id"}}),
        ("days on both sides", {"validation": {"scheme": "time", "column": "day"}}),
    ],
)
def test_a_leak_s_remedy_reports_the_worse_score_and_removes_the_leak(name, patch):
    case, diagnosis = CASES[name], diagnosed(name)
    remedy, cause = diagnosis.remedies[0], diagnosis.causes[0]
    assert remedy.patch == patch
    assert remedy.measured.before == diagnosis.scores.validation < remedy.measured.after
    assert cause.cost == pytest.approx(remedy.measured.after - remedy.measured.before)
    assert case.diagnose(apply(case.whole_spec, patch)).verdict != "leakage"


def test_a_column_s_leak_does_not_mask_a_group_s():
    case = CASES["patients on both sides"]
    remedy = replace(case, train=case.train.with_columns(g="y")).diagnose().remedies[0]
    assert remedy.patch == {"ignore": ["patient_id", "g"], "validation": {"scheme": "group", "column": "patient_id"}}


def test_other_causes_are_judged_with_the_leak_removed():
    case = CASES["a noisy echo"]
    diagnosis = case.diagnose(case.whole_spec | {"model": {"family": "tree"}})
    assert [cause.kind for cause in diagnosis.causes] == ["leakage", "overfit"]
    assert all(each.patch["ignore"] == ["g"] for each in (*diagnosis.remedies, *diagnosis.experiments) if each.patch)


@pytest.mark.parametrize(
    ("name", "kind", "column"),
    [
        ("a column gone empty", "empty_column", "a"),
        ("other units, unlabelled", "units", "b"),
        ("a coefficient changed", "relation", "b"),
        ("a region never seen", "inputs", "c"),
        ("the rare class turned common", "class_prior", None),
    ],
)
def test_a_mismatch_is_given_its_kind_its_share_and_its_column(name, kind, column):
    part = diagnosed(name).causes[0].parts[0]
    assert (part.kind, next(iter(part.columns), None)) == (kind, column)
    assert 0.6 < part.share <= 1


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("an SVM stopped too soon", "not_converged"),
        ("an SVM on raw columns", "unscaled_inputs"),
        ("boosting that overshoots", "diverged"),
        ("a network of zeros", "dead_units"),
        ("a network of zeros", "vanishing_gradients"),
        ("a network of saturated units", "saturated_units"),
        ("a network stopped too soon", "stopped_too_soon"),
        ("one column that says it all", "dominant_column"),
        ("rows that nearly repeat", "id_like_columns"),
        ("a handful of rows", "few_rows"),
        ("drift in a column that does not matter", "drift"),
    ],
)
def test_its_signs_are_findings(name, code):
    assert code in [finding.code for finding in diagnosed(name).findings]


def test_the_epoch_where_overtraining_began_is_named():
    diagnosis = diagnosed("a network never stopped")
    losses = diagnosis.curves.epochs["validation"]
    assert f"after epoch {losses.index(min(losses)) + 1}." in diagnosis.summary
    tried = " ".join(str(each.patch) for each in diagnosis.experiments)
    assert all(lever in tried for lever in ("early_stopping", "dropout", "weight_decay", "hidden", "augment"))


def test_a_deep_network_is_tried_on_a_ladder_of_depths_and_from_another_start():
    model = {"family": "mlp", "hidden": [8] * 12, "activation": "logistic", "epochs": 3}
    diagnosis = CASES["a network of zeros"].diagnose(
        {"target": "y", "model": model, "diagnosis": {"depth": "thorough"}}
    )
    models = [each.patch.get("model", {}) for each in diagnosis.experiments]
    assert diagnosis.verdict == "optimization"
    assert {"restart": 1} in models
    assert {2, 6} <= {len(each.get("hidden") or ()) for each in models}
