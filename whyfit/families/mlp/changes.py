"""What to try on a network that could be better."""

from collections.abc import Iterator

from whyfit.families.mlp.params import MlpParams
from whyfit.families.protocol import Change, Direction
from whyfit.record import Json

TRAINING = (
    *("init", "init_scale", "optimizer", "momentum", "learning_rate", "layer_rates", "schedule", "batch_size"),
    *("sampling", "epochs", "early_stopping", "patience", "precision"),
)
"""The parameters that say how a network is trained, and not what it can represent."""


def changes(params: MlpParams, rows: int) -> Iterator[Change]:
    def change(title: str, direction: Direction, model: Json) -> Change:
        return Change(title, direction, {"model": model})

    hidden, sound = params.hidden or [], dict.fromkeys(TRAINING)
    yield change("Train with Adam, a rate that is found and early stopping", Direction.OPTIMISE, sound)
    if len(hidden) > 2:
        yield change("Keep only two hidden layers, soundly trained", Direction.OPTIMISE, sound | {"hidden": hidden[:2]})
    if not params.early_stopping:
        yield change("Stop early", Direction.RESTRAIN, {"early_stopping": True})
    if hidden and params.dropout < 0.2:
        yield change("Drop a quarter of the units in training", Direction.RESTRAIN, sound | {"dropout": 0.25})
    if params.weight_decay or params.l1 or params.dropout:
        unpenalised = sound | dict.fromkeys(("weight_decay", "l1", "dropout"))
        yield change("Lift the penalties and dropout", Direction.FREE, unpenalised)
    yield change("Use the default network", Direction.EITHER, dict.fromkeys(params.model_dump(exclude={"family"})))
