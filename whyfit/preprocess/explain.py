"""From what a model learned about features back to the table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess import polynomial
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.scaling import Affine, Scaler, Whitening
from whyfit.record import Label


@dataclass(frozen=True)
class Equation:
    """A row of coefficients and an intercept for each output of a linear model."""

    coefficients: Floats
    intercepts: Floats


def feature_names(encoder: Encoder, layout: Layout, classes: Sequence[Label]) -> list[str]:
    """Before any projection."""
    numbers, means, categories = encoder.numbers, encoder.means, list(layout.categories)
    columns = [layout.numeric[column] for column in numbers.columns]
    names = [polynomial.term_name(term, columns) for term in polynomial.terms(len(columns), numbers.degree)]
    for group, label in zip(means.groups, means.classes[means.outputs], strict=True) if means else ():
        names.append(f"{categories[group]}.mean" if label < 0 else f"{categories[group]}.share({classes[label]})")
    slots, terms = layout.slot_names(), layout.term_names()
    return [*names, *(slots[slot] for slot in encoder.slots), *(terms[at] for at in terms_used(encoder))]


def columns_used(encoder: Encoder, layout: Layout) -> Ints:
    """As places in the layout's names: the numeric columns, and then that of each feature after their products."""
    means = len(layout.numeric) + encoder.means.groups if encoder.means else np.empty(0, int)
    terms = layout.columns_of_terms(terms_used(encoder))
    return np.concatenate([encoder.numbers.columns, means, layout.columns_of(encoder.slots), terms])


def shares_by_column(encoder: Encoder, layout: Layout, by_feature: Floats) -> Floats:
    """Shares that add up to one, in the order of the layout's names. A product's goes equally to its factors, and a
    component's to its features by their squared weights in it."""
    if encoder.projection:
        squares = encoder.projection.axes**2
        by_feature = _spread_out(encoder, by_feature, squares / squares.sum(axis=1, keepdims=True))
    numbers, totals = encoder.numbers, np.zeros(len(layout.names))
    plain, split = len(numbers.columns), numbers.width
    np.add.at(totals, columns_used(encoder, layout), np.append(by_feature[:plain], by_feature[split:]))
    if numbers.degree > 1:
        for term, value in zip(polynomial.terms(plain, numbers.degree)[plain:], by_feature[plain:split], strict=True):
            np.add.at(totals, numbers.columns[list(term)], value / len(term))
    return totals / (totals.sum() or 1)


def unprojected(encoder: Encoder, equation: Equation) -> Equation:
    """The same model on the features that any components were made from."""
    if not (projection := encoder.projection) or not equation.coefficients.size:
        return equation
    moved = equation.coefficients[:, projection.places(encoder.dense_width)] @ projection.offsets
    return Equation(_spread_out(encoder, equation.coefficients, projection.axes), equation.intercepts - moved)


def in_own_units(encoder: Encoder, layout: Layout, equation: Equation) -> Equation | None:
    """An unprojected model on unscaled columns, unless the scaling is one that coefficients cannot express."""
    numbers, split = encoder.numbers, encoder.numbers.width
    scaled = Equation(equation.coefficients[:, :split], equation.intercepts)
    numeric = _unscaled(scaled, numbers.rescaler or numbers.scaler)
    if numeric and numbers.rescaler:
        if not isinstance(numbers.scaler, Affine):
            return None
        coefficients, constant = polynomial.in_own_units(numeric.coefficients, numbers.scaler, numbers.degree)
        numeric = Equation(coefficients, numeric.intercepts + constant)
    others = equation.coefficients[:, split:].copy()
    if terms := encoder.terms:
        others[:, -len(terms.kept) :] *= np.where(terms.kept < layout.term_starts[-1], 1, terms.factors)
    return numeric and Equation(np.hstack([numeric.coefficients, others]), numeric.intercepts)


def terms_used(encoder: Encoder) -> Ints:
    return encoder.terms.kept if encoder.terms else np.empty(0, int)


def _spread_out(encoder: Encoder, by_feature: Floats, parts: Floats) -> Floats:
    """Along the last axis, with each component's value replaced by its parts."""
    assert encoder.projection
    places = encoder.projection.places(encoder.dense_width)
    return np.concatenate([np.delete(by_feature, places, axis=-1), by_feature[..., places] @ parts], axis=-1)


def _unscaled(equation: Equation, scaler: Scaler) -> Equation | None:
    coefficients = equation.coefficients
    if isinstance(scaler, Whitening):
        coefficients = (coefficients @ scaler.axes / scaler.lengths) @ scaler.axes.T
    elif not isinstance(scaler, Affine):
        return None
    coefficients = coefficients / scaler.scale
    return Equation(coefficients, equation.intercepts - coefficients @ scaler.shift)
