"""What to try on a network that could be better."""

from collections.abc import Iterator

from whyfit.families.mlp.params import MlpParams
from whyfit.families.protocol import Change, Direction, When
from whyfit.record import Json

TRAINING = (
    *("init", "init_scale", "optimizer", "momentum", "learning_rate", "layer_rates", "schedule", "batch_size"),
    *("sampling", "epochs", "early_stopping", "patience", "precision"),
)
"""The parameters that say how a network is trained, and not what it can represent."""


def changes(params: MlpParams, rows: int) -> Iterator[Change]:
    def change(title: str, direction: Direction, model: Json, when: When = When.ALWAYS) -> Change:
        return Change(title, direction, {"model": model}, when)

    hidden, sound = params.hidden or [], dict.fromkeys(TRAINING)
    yield change("Train it with the default {reset}", Direction.OPTIMISE, sound)
    for depth in sorted({len(hidden) // 2, 2} if len(hidden) > 2 else (), reverse=True):
        title = f"Keep only {depth} of the {len(hidden)} hidden layers, trained with the defaults"
        yield change(
            title, Direction.OPTIMISE, sound | {"hidden": hidden[:depth]}, When.ALWAYS if depth == 2 else When.BEATEN
        )
    if params.init != "zeros":
        yield change("Start again from other weights", Direction.OPTIMISE, {"restart": params.restart + 1}, When.BEATEN)
    if not params.early_stopping:
        yield change("Stop early", Direction.RESTRAIN, {"early_stopping": True})
    if hidden and params.dropout < 0.2:
        yield change("Drop a quarter of the units in training", Direction.RESTRAIN, {"dropout": 0.25}, When.BEATEN)
    if (params.weight_decay or 0) < (decay := float(f"{5 / rows:.1g}")):
        yield change(f"Add a weight decay of {decay:g}", Direction.RESTRAIN, {"weight_decay": decay}, When.BEATEN)
    if max(hidden, default=0) > 32:
        yield change(
            "Use one hidden layer of 16", Direction.RESTRAIN, {"hidden": [16], "layer_rates": None}, When.BEATEN
        )
    if (params.weight_decay or 0) > decay or params.l1 or params.dropout:
        unpenalised = dict.fromkeys(("weight_decay", "l1", "dropout"))
        yield change("Lift {reset}", Direction.FREE, unpenalised)
    if min(hidden, default=0) < 32:
        yield change("Use two hidden layers of 64", Direction.FREE, {"hidden": [64, 64], "layer_rates": None})
