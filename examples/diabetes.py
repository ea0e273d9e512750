"""Prints the diabetes table that scikit-learn ships (Efron, Hastie, Johnstone and Tibshirani, 2004) as CSV."""

import polars as pl
from sklearn.datasets import load_diabetes

data = load_diabetes(scaled=False)
table = pl.DataFrame(data.data, schema=data.feature_names, orient="row").with_columns(progression=data.target)
print(table.write_csv(), end="")
