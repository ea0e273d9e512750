"""Prints the diabetes table that scikit-learn ships (Efron, Hastie, Johnstone and Tibshirani, 2004) as CSV.

With an argument, it prints a form of it that has a fault planted, for docs/examples.md."""

import argparse

import numpy as np
import polars as pl
from sklearn.datasets import load_diabetes

data = load_diabetes(scaled=False)
table = pl.DataFrame(data.data, schema=data.feature_names, orient="row").with_columns(progression=data.target)
fees = (12 * data.target + np.random.default_rng(0).normal(300, 40, len(table))).round()
FORMS = {
    "whole": table,
    "first": table.head(300),
    "rest": table.tail(-300),
    "rest-in-other-units": table.tail(-300).with_columns(pl.col("bmi") * 2.2),
    "with-fees": table.with_columns(fees=fees),
    "shuffled": table.with_columns(pl.col("progression").shuffle(seed=0)),
    "few": table.head(30),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("form", nargs="?", choices=FORMS, default="whole")
print(FORMS[parser.parse_args().form].write_csv(), end="")
