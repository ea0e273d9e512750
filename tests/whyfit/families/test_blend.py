import numpy as np
import pytest

from tests.support.tables import fit, mixed, outputs
from whyfit.errors import SpecError


def test_a_blend_answers_with_the_weighted_mean_of_its_members():
    frame, members = mixed(), [{"family": "ridge", "alpha": 50}, {"family": "svm"}]
    one, other = (outputs(fit(frame, member).model, frame) for member in members)
    blend = fit(frame, {"family": "blend", "members": members, "weights": [3, 1]}).model
    np.testing.assert_allclose(outputs(blend, frame), 0.75 * one + 0.25 * other)


@pytest.mark.parametrize(
    ("spec", "pointer"),
    [
        ({"members": [{"family": "ridge"}, {"family": "svm"}]}, "/model/members/0"),
        ({"members": [{"family": "svm"}, {"family": "logistic", "C": 1}]}, "/model/members/1"),
        ({"members": [{"family": "svm"}, {"family": "auto"}]}, "/model/members"),
        ({"members": [{"family": "svm"}] * 2, "weights": [1]}, "/model/weights"),
    ],
)
def test_a_blend_that_cannot_be_trained_is_refused(spec, pointer):
    with pytest.raises(SpecError) as refusal:
        fit(mixed(), {"family": "blend", **spec})
    assert refusal.value.faults[0].pointer == pointer
