"""Wide libsvm tables, against scikit-learn on the same sparse matrix."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVC, SVR

import whyfit
from tests.support.sparse import HOLDOUT, problem, train
from tests.support.tables import QUICK, every_family, libsvm, reloaded, skill, small
from whyfit.data.given import Source
from whyfit.data.read import read_table
from whyfit.errors import DataError, SpecError


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize(
    ("model", "peer", "classes"),
    [
        ({"family": "linear"}, LinearRegression(), 0),
        ({"family": "ridge", "alpha": 3}, Ridge(3), 0),
        ({"family": "lasso", "alpha": 0.03}, Lasso(0.03, tol=1e-8), 0),
        ({"family": "elastic_net", "alpha": 0.03}, ElasticNet(0.03, tol=1e-8), 0),
        ({"family": "logistic", "C": 0.1}, LogisticRegression(C=0.1, tol=1e-9, max_iter=999), 2),
        ({"family": "logistic", "C": 0.1}, LogisticRegression(C=0.1, tol=1e-9, max_iter=999), 3),
        ({"family": "svm", "gamma": 0.001}, SVR(gamma=0.001), 0),
        ({"family": "svm", "gamma": 0.001, "kernel": "linear"}, SVC(kernel="linear"), 3),
    ],
    ids=lambda each: each["family"] if isinstance(each, dict) else "",
)
def test_a_sparse_model_is_scikit_learn_s(model, peer, classes, scale):
    (matrix, target), (fresh, labels) = problem(400, 2600, classes, each=30), problem(50, 2600, classes, seed=1)
    target = target if classes else (target - target.mean()) / target.std()
    scaler = StandardScaler(with_mean=False) if scale == "standard" else MaxAbsScaler()
    peer = make_pipeline(scaler, peer).fit(matrix.toarray(), target)
    reply = train(matrix, target, model, preprocess={"scale": scale}).model.predict(libsvm(fresh, labels))
    if model["family"] == "logistic":
        np.testing.assert_allclose(reply.probabilities, peer.predict_proba(fresh.toarray()), atol=1e-4)
    else:
        np.testing.assert_allclose(reply.predictions, peer.predict(fresh.toarray()), atol=3e-3)


def test_each_penalty_on_the_sparse_path_is_solved_as_it_is_alone():
    matrix, target = problem()
    path = train(matrix, target, {"family": "ridge"}).report.metrics.candidates
    for each in path[5::11]:
        alone = train(matrix, target, {"family": "ridge", "alpha": each.params["model.alpha"]})
        assert each.validation == pytest.approx(alone.report.diagnosis.scores.validation, rel=2e-3)


@every_family
def test_every_family_learns_from_sparse_columns_and_takes_any_form_of_row(family, classes, tmp_path):
    matrix, target = problem(classes=classes)
    model = small(family) | {"svm": {"kernel": "linear"}, "mlp": {"epochs": 15}}.get(family, {})
    result = train(matrix, target, model, preprocess={"scale": "none"})
    assert skill(result) > 0.2
    assert next(iter(result.model.describe().importances)) in ("1", "2")
    rows = [{str(at + 1): value for at, value in zip(row.indices, row.data, strict=True)} for row in matrix[:5]]
    ours, loaded = (
        result.model.predict(libsvm(matrix[:5], target[:5])),
        reloaded(result.model, tmp_path).predict(rows),
    )
    np.testing.assert_allclose(ours.probabilities or ours.predictions, loaded.probabilities or loaded.predictions)


@pytest.mark.parametrize(("family", "classes"), [("ridge", 0), ("logistic", 2), ("svm", 2), ("boosting", 2)])
def test_nothing_is_made_dense(family, classes):
    matrix, target = problem(1500, 20_000, classes, each=20)
    table, model = read_table(libsvm(matrix, target)), small(family)
    spec = {"target": "label", "model": model, **HOLDOUT, **QUICK}
    whyfit.train(table, spec | {"preprocess": {"max_rows": 50}})  # loads the libraries
    tracemalloc.start()
    whyfit.train(table, spec)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(table.sparse.shape) / 2


def test_left_out_the_scale_is_the_one_that_does_not_blow_up_rare_columns():
    default, standard = (
        train(*problem(), {"family": "ridge"}, preprocess=each) for each in ({}, {"scale": "standard"})
    )
    assert default.report.resolved["preprocess"]["scale"] == "minmax"
    assert skill(default) > skill(standard) + 0.3


def test_coefficients_are_in_the_sparse_columns_own_units():
    matrix, target = problem()
    model = train(matrix, target, {"family": "ridge", "alpha": 1}).model
    found, row = model.describe(), matrix[0]
    by_hand = found.intercept + row.data @ [found.coefficients[str(at + 1)] for at in row.indices]
    assert model.predict(libsvm(row, [0])).predictions == pytest.approx([by_hand])


def test_reducing_sparse_columns_is_a_truncated_svd():
    matrix, target = problem()
    peer = make_pipeline(TruncatedSVD(5, algorithm="arpack"), LinearRegression()).fit(matrix, target)
    model = train(matrix, target, {"family": "linear"}, preprocess={"scale": "none", "reduce": 5}).model
    np.testing.assert_allclose(model.predict(libsvm(matrix, target)).predictions, peer.predict(matrix), atol=1e-5)


@pytest.mark.parametrize("steps", [{"scale": "whiten"}, {"scale": "quantile"}, {"polynomial": 2}], ids=str)
def test_a_step_that_would_fill_in_the_zeros_is_refused(steps):
    with pytest.raises(SpecError, match=r"(?i)sparse columns"):
        train(*problem(), {"family": "ridge"}, preprocess=steps)


def test_rows_with_none_of_the_sparse_columns_are_refused():
    with pytest.raises(DataError, match="none of the model's columns"):
        train(*problem(), {"family": "ridge", "alpha": 1}).model.predict([{"colour": "red"}])


def test_a_sparse_run_is_diagnosed_with_its_test_rows():
    (matrix, target), (later, labels) = problem(), problem(seed=1)
    later = sparse.hstack([0 * later[:, :1], later[:, 1:]], format="csr")
    later.eliminate_zeros()
    spec = {"diagnosis": {}, "validation": {}}
    found = train(matrix, target, {"family": "ridge"}, Source(libsvm(later, labels)), **spec).report.diagnosis
    assert "mismatch" in {cause.kind for cause in found.causes}
    assert '"1" is not zero in 0% of the rows' in " ".join(line for cause in found.causes for line in cause.evidence)
    assert {finding.code for finding in found.findings} & {"sparse_data", "not_tested"} == {"sparse_data"}


def test_a_sparse_column_that_restates_the_target_is_a_leak():
    matrix, target = problem(classes=2)
    matrix = sparse.hstack([matrix, sparse.csr_matrix(target[:, None])], format="csr")
    found = train(matrix, target, {"family": "logistic", "C": 1}, diagnosis={}).report.diagnosis
    assert (found.verdict, found.remedies[0].patch["ignore"]) == ("leakage", ["1601"])
