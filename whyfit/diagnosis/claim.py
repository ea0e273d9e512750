"""What a rule gives when its fault is there, and the tests that all rules share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat

from whyfit.diagnosis.evidence import Evidence, Experiment, Fit, Outcome
from whyfit.diagnosis.records import Fault, Part, Remedy
from whyfit.estimate import Estimate

OVERWHELMING = 4


@dataclass(frozen=True)
class Claim:
    kind: Fault
    loss: Estimate
    """What the fault costs in smooth loss."""
    cost: Estimate
    """And in the metric's units."""
    evidence: Sequence[str]
    """Sentences, of which the first two can stand as the summary."""
    advice: Sequence[Remedy] = ()
    parts: Sequence[Part] = ()
    sure: bool = True
    """The measurements allow no other reading."""
    proof: Experiment | None = None
    aside: str = ""
    """A third sentence for the summary."""


def is_real(worse: Outcome, better: Outcome) -> bool:
    """The paired interval excludes zero, or the loss is several times as large.

    A wild model's loss sits in one or two rows, which a third of the bootstrap's draws leave out."""
    return worse.loss.value > OVERWHELMING * better.loss.value or (worse.loss - better.loss).interval()[0] > 0


def helps(evidence: Evidence, before: Fit, after: Fit, by: float) -> bool:
    """Really lowers the loss by more than so much, and does not worsen the caller's metric."""
    worsens = evidence.gain(before, after).value < 0
    return before.loss.value - after.loss.value > by and not worsens and is_real(before, after)


def best_help(evidence: Evidence, before: Fit, among: Iterable[Experiment], by: float) -> Experiment | None:
    ranked = sorted(among, key=lambda each: each.fit.loss.value)
    return next((each for each in ranked if helps(evidence, before, each.fit, by)), None)


@dataclass(frozen=True)
class Terms:
    """How to tell of a change: in the caller's metric or, if that did not move, in the loss that did."""

    name: str
    by_loss: bool

    @classmethod
    def of(cls, evidence: Evidence, before: Fit, after: Fit) -> "Terms":
        moved = evidence.gain(before, after).value > 0 and shown(before.score.value) != shown(after.score.value)
        return cls(evidence.metric if moved else evidence.loss, not moved)

    def train(self, fit: Fit) -> str:
        return shown(fit.train_loss if self.by_loss else fit.train_score)

    def held_out(self, fit: Fit) -> str:
        return shown((fit.loss if self.by_loss else fit.score).value)


def claim(evidence: Evidence, kind: Fault, before: Fit, proof: Experiment, *sentences: str, aside: str = "") -> Claim:
    terms, (first, *others) = Terms.of(evidence, before, proof.fit), sentences
    after = f"{proof.title}, and the held-out {terms.name} is {terms.held_out(proof.fit)}."
    told = [first, after, *filter(None, [aside]), *others]
    return Claim(kind, before.loss - proof.fit.loss, evidence.gain(before, proof.fit), told, proof=proof, aside=aside)


def shown(figure: SupportsFloat) -> str:
    value = float(figure)
    if math.isnan(value):
        return "not defined"
    if 0.9995 <= value < 1:  # a score that is nearly perfect is not
        return f"{value:.6g}"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"
