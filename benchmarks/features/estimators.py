"""A spec as a user of scikit-learn would write it. Each part imports only what it needs, as a script would."""

import numpy as np
from sklearn import linear_model, preprocessing
from sklearn.pipeline import make_pipeline


def model_of(model, classes, folds=5):
    match model["family"]:
        case "linear":
            return linear_model.LinearRegression()
        case "ridge" if "alpha" in model:
            return linear_model.Ridge(model["alpha"])
        case "ridge":
            return linear_model.RidgeCV(np.geomspace(1e-3, 1e5, 50))
        case "lasso" | "elastic_net" as family:
            return linear_model.ElasticNetCV(l1_ratio=1 if family == "lasso" else 0.5, alphas=50, cv=folds)
        case "logistic" if "C" in model:
            return linear_model.LogisticRegression(C=model["C"])
        case "logistic":
            options = {"l1_ratios": [0], "scoring": "neg_log_loss", "use_legacy_attributes": False}
            return linear_model.LogisticRegressionCV(Cs=20, cv=folds, **options)
        case "svm":
            return _svm(model, classes)
        case "tree":
            from sklearn.tree import DecisionTreeRegressor

            return DecisionTreeRegressor()
        case "forest":
            from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

            kind = RandomForestClassifier if classes else RandomForestRegressor
            return kind(
                min_samples_leaf=model.get("min_samples_leaf", 1),
                max_features=model.get("max_features", kind().max_features),
            )
        case "boosting":
            from lightgbm import LGBMRegressor

            return LGBMRegressor(n_estimators=model["n_estimators"], n_jobs=1, verbose=-1)
        case "mlp":
            from sklearn.neural_network import MLPRegressor

            return _standard_target(MLPRegressor(hidden_layer_sizes=model["hidden"], max_iter=model["epochs"]))
        case "blend":
            from sklearn.ensemble import VotingRegressor

            return VotingRegressor([(each["family"], model_of(each, classes)) for each in model["members"]])


def pipeline_of(case):
    steps = case.spec.get("preprocess", {})
    model = model_of(case.spec["model"], case.classes)
    if steps.get("balance") == "weight":
        model.set_params(class_weight="balanced")
    if steps.get("target") == "log":
        from sklearn.compose import TransformedTargetRegressor

        model = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
    parts = [*_columns(case.table, _scaling(steps)), *_features(steps)]
    if sampler := _sampler(steps):
        from imblearn.pipeline import make_pipeline as with_sampler

        return with_sampler(sampler, *parts, model)
    return make_pipeline(*parts, model)


def _svm(model, classes):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.kernel_approximation import Nystroem
    from sklearn.model_selection import ShuffleSplit
    from sklearn.svm import SVC, SVR, LinearSVR

    if classes:  # one inner machine, as whyfit has, where the default is five
        return CalibratedClassifierCV(SVC(), cv=ShuffleSplit(1, test_size=1 / 3))
    if count := model.get("components"):
        line = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False)
        return _standard_target(make_pipeline(Nystroem(n_components=count), line))
    return _standard_target(SVR())


def _standard_target(model):
    from sklearn.compose import TransformedTargetRegressor

    return TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler(), check_inverse=False)


def _scaling(steps):
    kinds = {"minmax": "MinMaxScaler", "robust": "RobustScaler", "quantile": "QuantileTransformer"}
    return getattr(preprocessing, kinds.get(steps.get("scale"), "StandardScaler"))()


def _columns(table, scaler):
    if table == "numbers":
        return [scaler]
    if table == "gaps":
        from sklearn.impute import SimpleImputer

        return [SimpleImputer(add_indicator=True), scaler]
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer

    hot = preprocessing.OneHotEncoder(handle_unknown="ignore")
    special = {
        "categories": (hot, ["c0", "c1", "c2"]),
        "shops": (preprocessing.TargetEncoder(), ["shop"]),
        "dates": (make_pipeline(preprocessing.FunctionTransformer(_date_parts), hot), "day"),
        "text": (TfidfVectorizer(ngram_range=(1, 2), min_df=2, max_features=20_000, sublinear_tf=True), "note"),
    }
    return [make_column_transformer(special[table], remainder=scaler)]


def _date_parts(days):
    dates = days.astype("datetime64[s]").dt
    return np.column_stack([dates.month, dates.weekday, dates.day])


def _features(steps):
    if steps.get("outliers") == "clip":
        yield preprocessing.FunctionTransformer(lambda scaled: scaled.clip(-5, 5))
    if steps.get("polynomial"):
        yield from (preprocessing.PolynomialFeatures(2, include_bias=False), preprocessing.StandardScaler())
    if steps.get("select"):
        from sklearn.feature_selection import SelectKBest, f_regression

        yield SelectKBest(f_regression, k=steps["select"])
    if steps.get("reduce") or steps.get("scale") == "whiten":
        from sklearn.decomposition import PCA

        yield PCA(steps.get("reduce"), whiten="reduce" not in steps)


def _sampler(steps):
    random = np.random.default_rng(0)

    def inliers(rows, target):
        kept = (np.abs(rows - rows.mean(axis=0)) < 5 * rows.std(axis=0)).all(axis=1)
        return rows[kept], target[kept]

    def noisy(rows, target):
        copies = [rows + random.normal(size=rows.shape) * 0.1 * rows.std(axis=0) for _ in range(2)]
        return np.vstack([rows, *copies]), np.tile(target, 3)

    def few(rows, target):
        kept = random.choice(len(rows), steps["max_rows"], replace=False)
        return rows[kept], target[kept]

    by_hand = (
        inliers if steps.get("outliers") == "drop" else noisy if "augment" in steps else "max_rows" in steps and few
    )
    if not by_hand and steps.get("balance", "weight") == "weight":
        return None
    from imblearn import FunctionSampler, over_sampling, under_sampling

    if by_hand:
        return FunctionSampler(func=by_hand, validate=False)
    kinds = {"oversample": over_sampling.RandomOverSampler, "undersample": under_sampling.RandomUnderSampler}
    return kinds.get(steps["balance"], over_sampling.SMOTE)()
