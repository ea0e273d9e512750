from collections.abc import Iterator

from whyfit.families.mlp.params import MlpParams
from whyfit.families.protocol import Change


def changes(params: MlpParams, rows: int) -> Iterator[Change]:
    yield from ()
