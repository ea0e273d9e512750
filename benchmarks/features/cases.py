"""What is timed. Both sides' processes read this, so it imports nothing that takes time."""

from dataclasses import dataclass, field, replace

SMALL = 1_000
QUICK = {"diagnosis": {"depth": "quick"}}
LINE, CLASSES = {"family": "ridge", "alpha": 1.0}, {"family": "logistic", "C": 1.0}
BOOSTING = {"family": "boosting", "n_estimators": 100, "early_stopping": False}
NETWORK = {"family": "mlp", "hidden": [64], "epochs": 10, "batch_size": 200, "learning_rate": 0.001}
NETWORK |= {"schedule": "constant", "early_stopping": False, "dropout": 0, "weight_decay": 0}


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    """Names the function on each side."""
    peer: str
    rows: int
    spec: dict = field(default_factory=dict)
    table: str = "numbers"
    classes: bool = False
    format: str = "csv"
    bound_by: str = ""
    """The library in which both sides spend their time."""
    small: int = SMALL


def _upload(format, rows, peer="pandas", **more):
    table = "numbers" if format == "libsvm" else "mixed"
    return Case(f"upload {format}", "upload", peer, rows, {"model": LINE, **QUICK}, table, format=format, **more)


def _family(name, peer, rows, model=None, **more):
    return Case(name, "train", peer, rows, {"model": model or {"family": name}, **QUICK}, **more)


def _step(name, peer, rows=200_000, classes=False, table="numbers", **preprocess):
    spec = {"model": CLASSES if classes else LINE, "preprocess": preprocess, **QUICK}
    return Case(name, "train", peer, rows, spec, table, classes)


def _search(name, peer, rows, search, **more):
    spec = {"model": BOOSTING | {"n_estimators": 30}, "search": search, **more, **QUICK}
    return Case(name, "search", peer, rows, spec, bound_by="LightGBM")


def _depth(depth, rows):
    spec = {"model": {"family": "ridge"}, "diagnosis": {"depth": depth}}
    return Case(f"{depth} diagnosis", "diagnose", "the same fits by hand", rows, spec)


def _with_model(name, kind, peer, rows, model, small, **more):
    return Case(name, kind, peer, rows, {"model": model, **QUICK}, small=small, **more)


LARGE = [
    _upload("csv", 300_000),
    _upload("json", 50_000),
    _upload("jsonl", 100_000),
    _upload("parquet", 300_000),
    _upload("xlsx", 10_000, bound_by="openpyxl"),
    _upload("libsvm", 100_000, "scikit-learn", bound_by="scikit-learn"),
    _family("linear", "LinearRegression", 200_000),
    _family("ridge", "RidgeCV", 200_000),
    _family("lasso", "LassoCV", 200_000),
    _family("elastic_net", "ElasticNetCV", 200_000),
    _family("logistic", "LogisticRegressionCV", 100_000, classes=True),
    _family("svm", "SVR", 6_000, bound_by="libsvm"),
    _family("svm, classes", "SVC, calibrated", 8_000, {"family": "svm"}, classes=True, bound_by="libsvm"),
    _family("svm, approximate", "Nystroem, LinearSVR", 30_000, {"family": "svm", "components": 300}),
    _family("tree", "DecisionTreeRegressor", 30_000, bound_by="scikit-learn"),
    _family("forest", "RandomForestClassifier", 5_000, classes=True, bound_by="scikit-learn"),
    _family("boosting", "LGBMRegressor", 50_000, BOOSTING, bound_by="LightGBM"),
    _family("mlp", "MLPRegressor", 50_000, NETWORK),
    _family("blend", "VotingRegressor", 50_000, {"family": "blend", "members": [LINE, BOOSTING]}, bound_by="LightGBM"),
    _step("standard", "StandardScaler"),
    _step("minmax", "MinMaxScaler", scale="minmax"),
    _step("robust", "RobustScaler", scale="robust"),
    _step("quantile", "QuantileTransformer", 100_000, scale="quantile"),
    _step("whiten", "PCA", scale="whiten"),
    _step("polynomial", "PolynomialFeatures", 30_000, polynomial=2),
    _step("target", "TransformedTargetRegressor", target="log"),
    _step("select", "SelectKBest", select=8),
    _step("reduce", "PCA", reduce=8),
    _step("outliers clip", "NumPy", outliers="clip"),
    _step("outliers drop", "NumPy", outliers="drop"),
    _step("balance weight", "class_weight", classes=True, balance="weight"),
    _step("balance oversample", "imbalanced-learn", classes=True, balance="oversample"),
    _step("balance undersample", "imbalanced-learn", classes=True, balance="undersample"),
    _step("balance smote", "imbalanced-learn", 50_000, classes=True, balance="smote"),
    _step("augment", "NumPy", 100_000, augment={"noise": 0.1, "copies": 2}),
    _step("max_rows", "NumPy", max_rows=500),
    _step("missing numbers", "SimpleImputer", table="gaps"),
    _step("categories", "OneHotEncoder", 100_000, table="categories"),
    _step("many categories", "TargetEncoder", 100_000, table="shops"),
    _step("dates", "OneHotEncoder", 100_000, table="dates"),
    _step("text", "TfidfVectorizer", 20_000, table="text"),
    _search("grid", "GridSearchCV", 20_000, {"model.max_leaf_nodes": [7, 31], "model.learning_rate": [0.1, 0.3]}),
    _search("ranges", "Optuna", 10_000, {"model.learning_rate": {"low": 0.01, "high": 0.5, "log": True}}, trials=10),
    _depth("quick", 200_000),
    _depth("standard", 30_000),
    _depth("thorough", 3_000),
    _with_model("predict ridge", "predict", "scikit-learn", 100_000, LINE, 1),
    _with_model("predict boosting", "predict", "LightGBM", 100_000, BOOSTING, 1, bound_by="LightGBM"),
    _with_model("predict mlp", "predict", "scikit-learn", 100_000, NETWORK, 1),
    _with_model("predict forest", "predict", "scikit-learn", 100_000, {"family": "forest", "min_samples_leaf": 5}, 1),
    _with_model("explain ridge", "explain", "SHAP", 4_000, LINE, 1),
    _with_model("explain boosting", "explain", "SHAP", 4_000, BOOSTING, 1),
    _with_model("explain mlp", "explain", "SHAP", 4_000, NETWORK, 1),
    Case("report", "report", "Plotly Express", 200_000, {"model": LINE, **QUICK}),
    Case("listing", "listing", "MLflow", 5_000, small=20),
]
CASES = [sized for case in LARGE for sized in (replace(case, rows=case.small), case)]
TRAINING_ROWS = 5_000
"""Of the models that predict and explain."""
PAGE = 20
