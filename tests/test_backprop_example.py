"""What docs/networks.md says that the example shows."""

import pytest

from examples.backprop import compare


@pytest.fixture(scope="module")
def answers(embedded):
    return compare(embedded.http)


@pytest.mark.parametrize(
    ("question", "winner", "loser", "factor"),
    [
        ("Scaled or raw inputs", "standard", "none", 3),
        ("Where scaling hurts", "none", "standard", 1.5),
        ("Standard or minmax", "standard", "minmax", 1.2),
        ("tanh or logistic", "tanh", "logistic", 2),
        ("Stochastic or batch", "stochastic", "full batch", 2),
        ("Matched or zero init", "auto", "zeros", 10),
        ("Depth or width, at equal size", "3 layers of 20", "1 layer of 230", 1.1),
        ("Tracking a drifting target", "stochastic", "full batch", 2),
    ],
)
def test_one_side_wins_on_held_out_rows(answers, question, winner, loser, factor):
    assert factor * answers[question][winner]["validation"] < answers[question][loser]["validation"]


@pytest.mark.parametrize("question", ["Standard or minmax, on pixels", "tanh or logistic, with Adam"])
def test_with_adam_it_hardly_matters(answers, question):
    one, other = (side["validation"] for side in answers[question].values())
    assert one == pytest.approx(other, rel=0.2)


def test_a_very_deep_plain_network_is_worse_even_on_its_training_rows(answers):
    shallow, deep = (side["train"] for side in answers["Shallow or very deep"].values())
    assert deep > 5 * shallow
