"""What a model says of itself."""

from whyfit.families.protocol import Predictor
from whyfit.pipeline import Pipeline
from whyfit.preprocess.explain import feature_names, in_own_units, unprojected
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.options import Preprocess
from whyfit.record import Json, Label, Record


class Description(Record):
    family: str
    params: Json
    preprocess: Preprocess
    target: str
    classes: list[Label] | None = None
    importances: dict[str, float]
    """By column, adding up to one."""
    permutation: dict[str, float] | None = None
    """The rise in held-out loss when each column is shuffled. Where it is given, the importances are its shares."""
    coefficients: dict[str, float] | dict[str, list[float]] | None = None
    """By feature. For two classes, the log-odds of the second; for more, a list in the order of `classes`."""
    intercept: float | list[float] | None = None
    coefficient_units: str | None = None


def equation_of(pipeline: Pipeline[Predictor], layout: Layout, classes: list[Label]) -> Json:
    """The fields of a `Description` that only a linear model has."""
    encoder, equation = pipeline.encoder, pipeline.predictor.equation()
    if equation is None:
        return {}
    equation = unprojected(encoder, equation)
    own = in_own_units(encoder, layout, equation)
    equation = own or equation
    several = len(equation.intercepts) > 1
    values = equation.coefficients.T.tolist() if several else equation.coefficients[0].tolist()
    by_name = dict.fromkeys(layout.numeric, [0.0] * len(equation.intercepts) if several else 0.0)
    return {
        "coefficients": by_name | dict(zip(feature_names(encoder, layout, classes), values, strict=True)),
        "intercept": equation.intercepts.tolist() if several else float(equation.intercepts[0]),
        "coefficient_units": "columns" if own else "scaled features",
    }
