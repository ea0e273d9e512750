import pytest

from whyfit.spec.patch import apply, between

RIDGE = {"model": {"family": "ridge", "alpha": 1}}


@pytest.mark.parametrize(
    ("target", "patch", "result"),
    [
        ({"a": "b"}, {"a": "c"}, {"a": "c"}),
        ({"a": "b", "b": "c"}, {"a": None}, {"b": "c"}),
        ({"a": {"b": "c"}}, {"a": {"b": "d", "c": None}}, {"a": {"b": "d"}}),
        ({"a": [{"b": "c"}]}, {"a": [1]}, {"a": [1]}),
        ({"e": None}, {"a": 1}, {"e": None, "a": 1}),
        ({}, {"a": {"bb": {"ccc": None}}}, {"a": {"bb": {}}}),
    ],
)
def test_patches_merge_as_rfc_7396_says(target, patch, result):
    assert apply(target, patch) == result


def test_a_change_of_kind_replaces_the_object_and_the_same_kind_merges():
    assert apply(RIDGE, {"model": {"family": "tree"}}) == {"model": {"family": "tree"}}
    assert apply(RIDGE, {"model": {"family": "ridge"}}) == RIDGE
    folds = {"validation": {"folds": 3}}
    assert apply(folds, {"validation": {"scheme": "holdout"}}) == {"validation": {"scheme": "holdout"}}
    assert apply(folds, {"validation": {"scheme": "kfold"}})["validation"]["folds"] == 3


@pytest.mark.parametrize(
    ("patch", "left"),
    [
        ({"model": {"alpha": 3}}, ["preprocess.scale"]),
        ({"model": {"family": "tree"}}, ["preprocess.scale"]),
        ({"preprocess": None}, ["model.alpha"]),
        ({"preprocess": {"polynomial": 2}}, ["model.alpha", "preprocess.scale"]),
        ({"model": {"alpha": None}, "preprocess": {"scale": "none"}}, []),
        ({"model": {"family": "lasso"}, "search": {"model.alpha": [5]}}, ["preprocess.scale", "model.alpha"]),
    ],
)
def test_a_path_that_a_patch_settles_leaves_the_grid(patch, left):
    spec = RIDGE | {"search": {"model.alpha": [1, 2], "preprocess.scale": ["none", "robust"]}}
    assert list(apply(spec, patch).get("search", [])) == left


def test_a_path_that_a_patch_settles_leaves_each_listed_candidate():
    spec = RIDGE | {"search": [{"model": {"alpha": 2}, "ignore": ["a"]}, {"model": {"family": "tree", "max_depth": 2}}]}
    assert apply(spec, {"model": {"alpha": 3}})["search"] == [{"ignore": ["a"]}, spec["search"][1]]
    assert "search" not in apply(spec, {"model": {"family": "svm"}, "ignore": []})


@pytest.mark.parametrize(
    "change", [{"model": {"alpha": None}, "seed": 1}, {"model": {"family": "tree", "max_depth": 2}}]
)
def test_a_rerun_s_change_is_told_from_the_two_specs(change):
    spec = {"target": "y", "model": {"family": "ridge", "alpha": 1}}
    assert between(spec, apply(spec, change)) == change
