"""Published figures, over HTTP."""

import pytest


@pytest.fixture
def train(embedded, shared):
    def train(name, test=None, **spec):
        files = {"dataset": name, "test_dataset": test}
        ids = {field: embedded.upload((shared / "papers" / file).read_bytes()) for field, file in files.items() if file}
        run = embedded.train({**ids, "diagnosis": {"depth": "quick"}, **spec})
        model = embedded.get(f"/runs/{run['id']}/model")
        return run["scores"], {"intercept": model.get("intercept"), **model.get("coefficients", {})}

    return train


def test_prostate_matches_the_elements_of_statistical_learning(train):
    scores, equation = train("prostate_train.csv", "prostate_test.csv", target="lpsa", model={"family": "linear"})
    assert round(scores["test"] ** 2, 3) == 0.521
    published = [0.4292, 0.5765, 0.6140, -0.0190, 0.1448, 0.7372, -0.2063, -0.0295, 0.0095]
    assert [round(value, 4) for value in equation.values()] == published
    assert list(equation) == ["intercept", "lcavol", "lweight", "age", "lbph", "svi", "lcp", "gleason", "pgg45"]


@pytest.mark.parametrize("scale", ["standard", "none", "minmax", "robust", "whiten"])
def test_longley_matches_nist_to_nine_digits(train, scale):
    _, equation = train("longley.csv", target="y", model={"family": "linear"}, preprocess={"scale": scale})
    certified = {
        "intercept": -3482258.63459582,
        "x1": 15.0618722713733,
        "x2": -0.035819179292591,
        "x3": -2.02022980381683,
        "x4": -1.03322686717359,
        "x5": -0.0511041056535807,
        "x6": 1829.15146461355,
    }
    assert equation == pytest.approx(certified, rel=5e-10)


@pytest.mark.parametrize(("scale", "accuracy"), [("none", 0.66925), ("standard", 0.968), ("minmax", 0.95125)])
def test_svmguide1_matches_the_practical_guide(train, scale, accuracy):
    spec = {"model": {"family": "svm", "C": 1, "gamma": 0.25}, "preprocess": {"scale": scale}, "metric": "accuracy"}
    scores, _ = train("svmguide1_train.libsvm", "svmguide1_test.libsvm", target="label", **spec)
    assert scores["test"] == pytest.approx(accuracy)


def test_a1a_scores_a_test_file_that_has_more_features(train):
    scores, _ = train(
        "a1a_train.libsvm", "a1a_test.libsvm.gz", target="label", model={"family": "logistic"}, metric="accuracy"
    )
    assert scores["test"] > 0.83
