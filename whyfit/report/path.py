"""The way through the decision tree that leads to a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from whyfit.diagnosis.claim import shown
from whyfit.report.contents import Facts

SOLVED_BETTER = {
    (True, False): "Yes: the model could learn it, and the optimisation failed.",
    (False, True): "No: it needs more freedom or features. That is underfitting, or bias.",
    (True, True): "In part: the optimisation failed, and the model also needs more freedom or features.",
}


@dataclass(frozen=True)
class Turn:
    question: str
    answer: str
    state: Literal["fault", "clear", "open"]
    follows: bool = False
    """It is asked because of the answer before."""


def turns(facts: Facts) -> list[Turn]:
    return [*(() if facts.is_check else _of_the_model(facts)), *_of_new_rows(facts)]


def _of_the_model(facts: Facts) -> Iterator[Turn]:
    diagnosis, found = facts.diagnosis, facts.causes
    was_cut_short = diagnosis.verdict != "healthy" and any(each.code == "not_tested" for each in diagnosis.findings)
    is_whole = diagnosis.scores.reference is not None and not was_cut_short
    is_settled = is_whole and diagnosis.verdict != "inconclusive"
    leak = "Yes: it rests on a leak. What follows is without it.", "No leak was found."
    yield _turn("Is the score too good to be true?", "leakage" in found, is_whole, *leak)
    if is_settled or "no_signal" in found:
        signal = "No: no model beats a constant.", "Yes: a model beats a constant."
        yield _turn("Is there anything to learn?", "no_signal" in found, True, *signal)
    if "no_signal" in found:
        return
    train, held_out = (_told(facts, each) for each in (diagnosis.scores.train, diagnosis.scores.validation))
    answer = SOLVED_BETTER.get(("optimization" in found, "underfit" in found))
    yield _turn("Is the training loss large?", bool(answer), is_settled, f"Yes{train}.", f"No{train}.")
    if answer:
        yield Turn("Does the same model do well when it is solved better?", answer, "fault", follows=True)
    answers = f"Yes{held_out}. That is overfitting.", f"No{held_out}."
    yield _turn("Is the held-out loss larger, and cut by restraint?", "overfit" in found, is_settled, *answers)


def _of_new_rows(facts: Facts) -> Iterator[Turn]:
    diagnosis, question = facts.diagnosis, "Do the test rows fare worse?"
    if "forgetting" in facts.parts:
        yield Turn("Has it forgotten the rows that it first learned?", "Yes. That is mismatch.", "fault")
    if facts.parts != {"forgetting"} and "mismatch" in facts.causes:
        yield Turn(question, f"Yes{_told(facts, diagnosis.scores.test)}. That is mismatch.", "fault")
    elif "no_signal" in facts.causes:
        return
    elif diagnosis.scores.test is None:
        yield Turn(question, "There is no test score to tell by.", "open")
    else:
        yield _turn(
            question, False, diagnosis.verdict != "inconclusive", "", f"No{_told(facts, diagnosis.scores.test)}."
        )


def _turn(question: str, is_fault: bool, is_known: bool, fault: str, clear: str) -> Turn:
    if is_fault:
        return Turn(question, fault, "fault")
    return Turn(question, clear, "clear") if is_known else Turn(question, "Not proved either way.", "open")


def _told(facts: Facts, score: float | None) -> str:
    """The run's own scores have the leak in them."""
    return "" if score is None or "leakage" in facts.causes else f": {facts.metric} is {shown(score)}"
