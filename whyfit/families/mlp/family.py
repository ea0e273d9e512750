"""The `mlp` family."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Arrays
from whyfit.budget import Budget
from whyfit.families.mlp.changes import changes
from whyfit.families.mlp.checkpoints import Checkpoints
from whyfit.families.mlp.material import Material
from whyfit.families.mlp.member import Member
from whyfit.families.mlp.network import Network
from whyfit.families.mlp.params import MlpParams, resolve
from whyfit.families.protocol import OUT_OF_TIME, Change, Direction, Fits, Lesson, Predictor, Problem, Stacking, When
from whyfit.families.svm.family import MOST_ROWS_TO_PROBE
from whyfit.host import Host
from whyfit.preprocess.rows import Rows
from whyfit.preprocess.sample import Sample
from whyfit.record import Json
from whyfit.task import Forecast
from whyfit.threads import side_by_side

DIVERGED = (
    "The weights diverged, and the last finite ones were kept, which may be the untrained ones. "
    "Lower learning_rate, or scale the columns."
)
FREE_IN_A_STACK = {
    *("init", "init_scale", "restart", "learning_rate", "layer_rates", "schedule", "sampling"),
    *("epochs", "early_stopping", "patience", "weight_decay", "l1", "dropout"),
}
STAGES, HURRIED_EPOCHS = 6, 10
FEWEST_ROWS_TO_RACE = 1000
GROWTHS = ((128, 2, 1.8), (256, 2, 3.2), (256, 3, 4.6), (256, 5, 7.4), (512, 5, 18))
"""A width, a factor on the epochs, and the work that they take."""
STACKING = 0.8
"""What a network costs in the stack of all the folds, against one of two."""
FOR_TABLES = {"bins", "clip", "averaging", "weight_decay"}
FINDING_SHARE = 0.25
"""Of the time, at most, for finding rates."""
GPU_PRODUCTS_IN_A_STEP, GPU_PRODUCTS_IN_ALL = 10**7, 2 * 10**11
"""A GPU takes as long over a smaller step as a CPU does, and a shorter job is done before it has warmed up."""


@dataclass
class _Networks(Fits):
    models: Sequence[Network]

    def forecasts(self, sample: Sample, rows: Rows) -> Iterator[Forecast]:
        """In float32, as they were trained, unless that overflows."""
        given = sample.encoder, sample.examples.inputs, rows.index
        for model in self.models:
            narrow = model.in_chunks(*given, np.float32)
            yield narrow if np.isfinite(narrow.values).all() else model.forecast(*given)


class Mlp(Stacking[MlpParams]):
    params = MlpParams
    needs_dense = True
    elasticity, refits, beaten = 1, 1.2, 0.0
    libraries = ("whyfit.families.mlp.engine.rates",)

    def resolve(self, params: MlpParams, problem: Problem) -> MlpParams:
        return resolve(params, problem)

    def path(self, params: MlpParams) -> Hashable:
        return params.model_dump_json(exclude=FREE_IN_A_STACK)

    def gains_from_gpu(self, params: MlpParams, problem: Problem, models: int) -> bool:
        assert params.epochs
        per_row = params.count_weights(problem) * models
        in_a_step = per_row * params.batch_in(params.epochs // 2, problem.rows)
        return in_a_step >= GPU_PRODUCTS_IN_A_STEP and per_row * problem.rows * params.epochs >= GPU_PRODUCTS_IN_ALL

    def fit_together(
        self, lessons: Sequence[Lesson], settings: Sequence[MlpParams], host: Host, budget: Budget
    ) -> list[Fits]:
        from whyfit.families.mlp.engine import device, rates, stacking

        where, checkpoints = device.GPU if host.gpu else device.CPU, Checkpoints.of(host)
        by_lesson = [
            [
                Member(each, params, *each.split(params.early_stopping), each.held_out, at)
                for at, params in enumerate(settings)
            ]
            for each in side_by_side(lambda lesson: Material.of(lesson, settings[0]), lessons)
        ]
        members = [member for group in by_lesson for member in group]
        new = [each for each in members if not (checkpoints and checkpoints.restore(each))]
        unknown = [each for each in new if each.params.learning_rate is None]
        found = dict(zip(unknown, rates.find_rates(unknown, where, budget.share(FINDING_SHARE)), strict=True))
        for member in new:
            member.begin(member.params.learning_rate or found[member])
        stacking.train(members, where, budget, checkpoints)
        return [_Networks([_network(member) for member in group]) for group in by_lesson]

    def load(self, arrays: Arrays, params: MlpParams) -> Predictor:
        return Network.load(arrays, params)

    def changes(self, params: MlpParams, rows: int) -> Iterator[Change]:
        return changes(params, rows)

    def seconds(self, params: MlpParams, problem: Problem) -> float:
        assert params.epochs
        steps = problem.rows / params.batch_in(params.epochs // 2, problem.rows)
        return 0.1 + 0.8 * params.epochs * (1.2e-4 * steps + 6e-11 * problem.rows * params.count_weights(problem))

    def hurried(self, params: MlpParams) -> Json:
        return (
            {"epochs": HURRIED_EPOCHS} if (params.epochs or 0) > HURRIED_EPOCHS and params.batch_size != "full" else {}
        )

    def stages(self, params: MlpParams) -> dict[int, MlpParams]:
        counts = np.unique(np.geomspace(1, params.epochs or 1, STAGES).round().astype(int)).tolist()
        return {count: params.model_copy(update={"epochs": count, "early_stopping": False}) for count in counts}

    def probe(self, rows: int, mean_weight: float) -> Change:
        when = When.BEATEN if rows > MOST_ROWS_TO_PROBE else When.THOROUGH  # it stands in for the kernel
        return Change("Use a neural network", Direction.EITHER, {"model": {"family": self.name}}, when)

    def structure(self, params: MlpParams) -> Json:
        """A stored network has its embeddings multiplied into its first layer."""
        return params.model_dump(include={"hidden", "activation", "twist", "bins", "clip"}, exclude_none=True) | {
            "embedding": 0
        }

    def entrant(self, rows: int, mean_weight: float) -> Change | None:
        return self.probe(rows, mean_weight) if rows >= FEWEST_ROWS_TO_RACE else None

    def grown(self, params: MlpParams, steps: float, more_rows: float, room: float, rows: int) -> tuple[Change, float]:
        """Wider and longer, if it was still learning late in its training."""
        assert params.epochs
        is_learning = steps > params.epochs / 2 and rows > MOST_ROWS_TO_PROBE
        able = [each for each in GROWTHS if is_learning and STACKING * each[2] <= room]
        if not able:
            return super().grown(params, steps, more_rows, room, rows)[0], STACKING
        width, longer, work = able[-1]
        model = {"hidden": [width] * 2, "epochs": params.epochs * longer, **params.model_dump(include=FOR_TABLES)}
        title = f"Train a network of {width} × {width} for {model['epochs']} epochs"
        return Change(title, Direction.FREE, {"model": model}), STACKING * work


def _network(member: Member) -> Network:
    material, progress, sample = member.material, member.progress, member.material.lesson.sample
    network = material.network(member.params, progress.arrays["kept"])
    network.examples = sample.encoder.encode(sample.examples.inputs, sample.rows.index[member.sample])
    network.epochs, network.chosen = member.history(), {"learning_rate": progress.rate}
    network.steps = progress.kept.epoch if progress.kept else 0
    network.shortfall = {"diverged": DIVERGED, "out of time": OUT_OF_TIME}.get(progress.ending or "")
    return network
