"""Dates, text, crowded categories, missing values and ids."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from tests.support.tables import (
    WORDS,
    classes_of,
    csv,
    diagnose,
    every_family,
    fit,
    mixed,
    outputs,
    reloaded,
    reviews,
    skill,
    small,
)
from whyfit.errors import SpecError


def shops(rows, levels, seed=0, classes=0, effect=1.0):
    effects, random = np.random.default_rng(0).normal(size=levels), np.random.default_rng(seed + 1)
    shop = random.integers(levels, size=rows)
    signal = effect * effects[shop] + random.normal(0, 0.5, rows)
    return pl.DataFrame({"shop": np.char.add("s", shop.astype(str)), "y": classes_of(signal, classes)})


def test_a_date_gives_its_trend_and_its_parts():
    when = pl.Series([datetime(1968, 6, 1) + timedelta(hours=17 * at) for at in range(1500)])
    parts = np.dot(
        [5, 3, 2, 1], [when.dt.weekday() == 7, when.dt.month() == 12, when.dt.hour() == 9, when.dt.day() == 1]
    )
    frame = pl.DataFrame({"when": when, "y": parts + when.dt.epoch("s") / 8_640_000})
    model = fit(frame.head(1300), "linear").model
    np.testing.assert_allclose(outputs(model, frame.tail(200)), frame["y"].tail(200), atol=1e-6)
    found = model.describe().coefficients
    assert (found["when"], found["when.weekday=Sun"] - found["when.weekday=Mon"]) == pytest.approx((0.01, 5))


def test_monthly_dates_have_no_weekday_and_no_hour():
    frame = pl.DataFrame({"when": pl.date_range(datetime(2000, 1, 1), datetime(2019, 12, 1), "1mo", eager=True)})
    found = fit(frame.with_columns(y=pl.col("when").dt.month() ** 2), "linear").model.describe().coefficients
    assert {name.partition("=")[0] for name in found} == {"when", "when.month"}


def test_that_a_number_is_missing_is_a_feature():
    frame = mixed().select(x=pl.when(pl.col("w") > 1).then("x0"), y=pl.when(pl.col("w") > 1).then("x0").otherwise(9.0))
    model = fit(frame, "linear").model
    assert model.predict([{"x": None}, {"x": 2}]).predictions == pytest.approx([9, 2])
    assert set(model.describe().coefficients) == {"x", "x="}


@pytest.mark.parametrize("rows", [120, 2500], ids=["dense", "sparse"])
def test_text_is_scikit_learn_s_tf_idf_of_words_and_pairs(rows):
    frame, fresh = reviews(rows), reviews(50, seed=1)
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+")
    peer = Ridge(0.5).fit(words.fit_transform(frame["review"]).toarray(), frame["y"])
    model = fit(frame, {"family": "ridge", "alpha": 0.5}, validation={"scheme": "holdout"}).model
    np.testing.assert_allclose(outputs(model, fresh), peer.predict(words.transform(fresh["review"])), atol=1e-6)
    assert model.describe().coefficients["review:not good"] == pytest.approx(peer.coef_[words.vocabulary_["not good"]])


def test_text_with_no_spaces_is_read_by_its_characters():
    random, letters = np.random.default_rng(0), list("天地玄黄宇宙洪荒日月盈昃好")
    texts = ["".join(random.choice(letters, 8)) for _ in range(300)]
    assert skill(fit(pl.DataFrame({"t": texts, "y": ["好" in each for each in texts]}), "logistic")) > 0.7


@every_family
def test_every_family_learns_from_text_and_its_file_predicts_the_same(family, classes, tmp_path):
    frame = reviews(300, classes=classes).with_columns(pl.when(pl.int_range(300) > 3).then("review"))
    result = fit(frame, small(family) | ({"epochs": 30} if family == "mlp" else {}), validation={"scheme": "holdout"})
    assert skill(result) > 0.1
    rows = [*frame.head(9).to_dicts(), {"review": "nothing known"}]
    assert reloaded(result.model, tmp_path).predict(rows) == result.model.predict(rows)
    assert result.model.describe().importances == pytest.approx({"review": 1})


@pytest.mark.parametrize(("family", "classes"), [("ridge", 0), ("boosting", 0), ("mlp", 0), ("logistic", 3)])
def test_thousands_of_levels_are_learned_in_few_features(family, classes, tmp_path):
    model = small(family) | {"boosting": {"n_estimators": 40}, "mlp": {"epochs": 2, "batch_size": 256}}.get(family, {})
    result = fit(shops(20_000, 2500, classes=classes), model, validation={"scheme": "holdout"})
    assert skill(result) > 0.25
    assert result.model.pipeline.encoder.width <= 103
    fresh = shops(2000, 2500, seed=1, classes=classes)
    answers = reloaded(result.model, tmp_path).predict(csv(fresh)).predictions
    assert np.mean(answers == fresh["y"].to_numpy()) > 0.6 if classes else np.std(answers - fresh["y"].to_numpy()) < 0.6


@pytest.mark.parametrize("steps", [{}, {"augment": {"copies": 3}}], ids=str)
def test_a_row_s_own_target_is_not_in_its_level_s_mean(steps):
    """With two rows a level, such means would explain half of pure noise."""
    result = fit(shops(4000, 2000, effect=0), "linear", metric="r2", preprocess=steps)
    assert result.report.diagnosis.scores.train < 0.1
    assert result.report.diagnosis.scores.validation > -0.1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", range(200)),
        ("PassengerId", range(7, 2007, 10)),
        ("Unnamed: 0", range(200)),
        ("__index_level_0__", range(0, 1000, 5)),
        ("order no.", range(200)),
        ("token", [f"a-{at:x}-q" for at in range(200)]),
        ("card", [f"{at:05}" for at in range(200)]),
    ],
)
def test_an_id_is_left_out_and_the_run_says_so(name, values):
    result = fit(mixed().with_columns(pl.Series(name, values)), "ridge")
    assert f'Left out as ids: "{name}"' in result.report.warnings[0]
    assert name in result.report.resolved["ignore"]
    assert (outputs(result.model, mixed()) == outputs(fit(mixed(), "ridge").model, mixed())).all()


@pytest.mark.parametrize("name", ["revenue_per_customer", "cost per patient", "price_index", "Reynolds number"])
def test_a_measurement_is_not_taken_for_an_id(name):
    frame = pl.DataFrame({name: np.arange(200) * (1 if "index" in name else 37), "other": 1, "y": np.arange(200) / 3})
    assert skill(fit(frame, "linear")) > 0.999


def test_many_n_grams_do_not_crowd_the_numbers_out_of_the_probes():
    random = np.random.default_rng(0)
    a, texts = random.uniform(-1, 1, 500), [" ".join(random.choice(WORDS[:70], 70)) for _ in range(500)]
    result = fit(pl.DataFrame({"a": a, "t": texts, "y": np.cos(6 * a)}), "ridge", diagnosis={}, validation={"folds": 2})
    assert result.report.diagnosis.verdict == "underfit"


def test_synthetic_rows_do_not_carry_a_row_s_class_to_its_level_s_mean():
    frame = mixed(3000).with_columns(shops(3000, 1200)["shop"], y=pl.col("y") + 3 * pl.col("w") > 10)
    model = fit(frame, {"family": "logistic", "C": 1}, preprocess={"balance": "smote"}, validation={"folds": 2}).model
    assert model.describe().importances["shop"] < 0.1


def test_a_text_that_has_gone_empty_is_named_as_a_broken_feed():
    test = reviews(200, 1).with_columns(review=pl.lit(None, str))
    (part,) = diagnose(reviews(300), {"model": {"family": "ridge"}}, test).causes[0].parts
    assert (part.kind, part.columns) == ("empty_column", ["review"])


def test_a_counter_is_used_if_it_is_not_named_as_an_id_or_if_it_is_asked_for():
    frame = pl.DataFrame({"year": range(1900, 2000), "y": np.arange(100) / 3})
    assert skill(fit(frame, "linear")) > 0.999
    assert skill(fit(frame.rename({"year": "id"}), "linear", include=["id"])) > 0.999
    with pytest.raises(SpecError, match="unless `include` names them"):
        fit(frame.rename({"year": "id"}), "linear")


@pytest.mark.parametrize("family", ["boosting", "tree"])
def test_a_category_with_many_values_is_learned_from_a_sparse_matrix(family, monkeypatch):
    monkeypatch.setattr("whyfit.preprocess.features.MOST_DENSE_CELLS", 0)
    frame = pl.DataFrame(
        {"kind": [f"k{at % 50}" for at in range(3000)], "y": [at % 50 % 7 + 0.5 for at in range(3000)]}
    )
    np.testing.assert_allclose(outputs(fit(frame, family).model, frame), frame["y"], atol=0.2)
