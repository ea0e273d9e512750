"""From what a model learned about features back to the table's columns."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.preprocess import polynomial
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.inputs import Layout
from whyfit.preprocess.scaling import Affine, Scaler, Whitening


@dataclass(frozen=True)
class Equation:
    """A row of coefficients and an intercept for each output of a linear model."""

    coefficients: Floats
    intercepts: Floats


def feature_names(encoder: Encoder, layout: Layout) -> list[str]:
    columns = [layout.numeric[column] for column in encoder.columns]
    products = [polynomial.term_name(term, columns) for term in polynomial.terms(len(columns), encoder.degree)]
    slots = layout.slot_names()
    return [*products, *(slots[slot] for slot in encoder.slots)]


def shares_by_column(encoder: Encoder, layout: Layout, by_feature: Floats) -> Floats:
    """Shares that add up to one, in the order of the layout's names. A product's goes equally to its factors."""
    totals = np.zeros(len(layout.names))
    plain, split = len(encoder.columns), encoder.numeric_width
    totals[encoder.columns] = by_feature[:plain]
    if encoder.degree > 1:
        for term, value in zip(polynomial.terms(plain, encoder.degree)[plain:], by_feature[plain:split], strict=True):
            np.add.at(totals, encoder.columns[list(term)], value / len(term))
    np.add.at(totals, layout.columns_of(encoder.slots), by_feature[split:])
    return totals / (totals.sum() or 1)


def in_own_units(encoder: Encoder, equation: Equation) -> Equation | None:
    """The same model on unscaled columns, unless the scaling is one that coefficients cannot express."""
    split = encoder.numeric_width
    scaled = Equation(equation.coefficients[:, :split], equation.intercepts)
    numeric = _unscaled(scaled, encoder.rescaler or encoder.scaler)
    if numeric and encoder.rescaler:
        if not isinstance(encoder.scaler, Affine):
            return None
        coefficients, constant = polynomial.in_own_units(numeric.coefficients, encoder.scaler, encoder.degree)
        numeric = Equation(coefficients, numeric.intercepts + constant)
    return numeric and Equation(np.hstack([numeric.coefficients, equation.coefficients[:, split:]]), numeric.intercepts)


def _unscaled(equation: Equation, scaler: Scaler) -> Equation | None:
    coefficients = equation.coefficients
    if isinstance(scaler, Whitening):
        coefficients = (coefficients @ scaler.axes / scaler.lengths) @ scaler.axes.T
    elif not isinstance(scaler, Affine):
        return None
    coefficients = coefficients / scaler.scale
    return Equation(coefficients, equation.intercepts - coefficients @ scaler.shift)
