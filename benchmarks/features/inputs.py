"""Generated orders: skewed amounts, counts and rates, and a price that bends."""

from functools import cache

import numpy as np
import polars as pl
from sklearn.datasets import dump_svmlight_file

NUMERIC = 20


@cache
def orders(rows, table, classes, seed, numeric=NUMERIC):
    rule, random = np.random.default_rng(7), np.random.default_rng([seed, rows])
    hidden = random.normal(size=(rows, numeric)) + 0.5 * random.normal(size=(rows, 1))
    shapes = (lambda z: np.exp(0.6 * z + 3).round(2), lambda z: np.floor(np.abs(z) * 4), lambda z: (9 * z).round(4))
    columns = {f"x{at}": shapes[at % 3](column) for at, column in enumerate(hidden.T)}
    signal = hidden[:, ::2] @ rule.normal(size=len(hidden.T[::2])) / numeric**0.5 + 0.4 * np.tanh(
        hidden[:, 0] * hidden[:, 2]
    )

    def coded(levels):
        nonlocal signal
        codes = (levels * random.random(rows) ** 2).astype(int)
        signal = signal + 0.3 * rule.normal(size=levels)[codes]
        return codes

    if table in ("gaps", "mixed"):
        columns |= {name: np.where(random.random(rows) < 0.05, np.nan, columns[name]) for name in [*columns][::4]}
    if table in ("categories", "mixed"):
        columns |= {f"c{at}": "v" + pl.Series(coded(levels)).cast(pl.String) for at, levels in enumerate((3, 12, 60))}
    if table == "shops":
        columns["shop"] = "s" + pl.Series(coded(max(rows // 20, 10))).cast(pl.String)
    if table in ("dates", "mixed"):
        columns["day"] = pl.Series(19_000 + coded(900)).cast(pl.Date).cast(pl.String)
    if table == "text":
        words = ["w" + pl.Series(coded(3000)).cast(pl.String) for _ in range(12)]
        columns["note"] = pl.select(pl.concat_str(words, separator=" ")).to_series()
    noisy = (signal - signal.mean()) / (signal.std() or 1) + random.normal(0, 0.4, rows)
    target = (noisy > 1).astype(int) if classes else np.exp(4 + 0.3 * noisy).round(2)
    return pl.DataFrame(columns | {"y": target}, nan_to_null=True)


def write(frame, file):
    match file.suffix:
        case ".xlsx":
            frame.to_pandas().to_excel(file, index=False)
        case ".libsvm":
            dump_svmlight_file(frame.drop("y").to_numpy(), frame["y"].to_numpy(), str(file), zero_based=False)
        case suffix:
            getattr(frame, f"write_{suffix[1:].replace('jsonl', 'ndjson')}")(file)
    return file
