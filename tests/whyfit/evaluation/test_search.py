import pytest

from tests.support.tables import fit, mixed


def test_a_grid_tries_every_combination_and_refits_the_best():
    search = {"model.alpha": [0.1, 1e4], "preprocess.polynomial": [1, 3]}
    result = fit(mixed(), "ridge", search=search)
    for candidate in (candidates := result.report.metrics.candidates):
        alpha, degree = candidate.params["model.alpha"], candidate.params["preprocess.polynomial"]
        alone = fit(mixed(), {"family": "ridge", "alpha": alpha}, preprocess={"polynomial": degree})
        assert candidate.validation == pytest.approx(alone.report.diagnosis.scores.validation)
    assert [each.params for each in candidates if each.best] == [{"model.alpha": 0.1, "preprocess.polynomial": 1}]
    assert len(candidates) == 4
    expected = fit(mixed(), {"family": "ridge", "alpha": 0.1}).model.describe().coefficients
    assert result.model.describe().coefficients == pytest.approx(expected)


def test_candidates_that_are_fitted_in_pairs_get_their_own_scores():
    found = fit(mixed(), {"family": "tree"}, search={"model.max_depth": [1, 2, 4]}).report.metrics.candidates
    alone = [fit(mixed(), {"family": "tree", "max_depth": depth}).report.diagnosis.scores for depth in (1, 2, 4)]
    assert [each.validation for each in found] == [each.validation for each in alone]


@pytest.mark.parametrize("validation", [{}, {"scheme": "holdout"}])
@pytest.mark.parametrize("metric", ["rmse", "r2", "mae"])
def test_intervals_tell_a_clear_loser_from_a_near_tie(metric, validation):
    search = {"model.alpha": [1, 1.01, 1e4]}
    *near, loser = fit(mixed(), "ridge", search=search, metric=metric, validation=validation).report.metrics.candidates
    assert 0 < loser.interval[0] < loser.difference < loser.interval[1]
    assert all(max(map(abs, each.interval)) < loser.interval[0] / 100 for each in near)


def test_patches_may_change_the_family_and_the_columns():
    search = [{"model": {"family": "tree", "max_depth": 1}}, {"ignore": ["w", "x0"]}, {"ignore": ["w", "x3"]}]
    result = fit(mixed(), {"family": "ridge", "alpha": 1}, search=search)
    assert [each.best for each in result.report.metrics.candidates] == [False, False, True]
    assert result.report.resolved["ignore"] == ["w", "x3"]


def test_a_search_that_runs_out_of_time_keeps_its_best_so_far():
    report = fit(mixed(1000), "tree", search={"model.min_samples_leaf": list(range(1, 1500))}, time_limit=0.5).report
    assert 1 <= len(report.metrics.candidates) < 1499
    assert "no time for" in report.warnings[-1]


def test_a_repeated_candidate_is_tried_once():
    assert len(fit(mixed(), "tree", search={"model.max_depth": [2, 3, 3]}).report.metrics.candidates) == 2


def test_families_in_a_grid_share_the_parameters_that_they_have():
    model = {"family": "forest", "max_depth": 1, "n_estimators": 3}
    tree = fit(mixed(), model, search={"model.family": ["forest", "tree"]}).report.metrics.candidates[1]
    assert tree.validation == fit(mixed(), {"family": "tree", "max_depth": 1}).report.diagnosis.scores.validation
