"""FLAML's held-out loss, in the peers' environment: `python -m benchmarks.flaml_peer FOLDER TARGET TASK SECONDS`."""

import sys
from pathlib import Path

import pandas as pd
from flaml import AutoML
from sklearn.metrics import log_loss, root_mean_squared_error


def main():
    folder, target, task, seconds = sys.argv[1:]

    def parts(name):
        rows = pd.read_parquet(Path(folder) / name)
        truth = rows.pop(target).to_numpy()
        return rows.astype(dict.fromkeys(rows.select_dtypes(["object", "string"]), "category")), truth

    metric, (fresh, truth) = "rmse" if task == "regression" else "log_loss", parts("test.parquet")
    peer = AutoML(task=task, metric=metric, time_budget=float(seconds), verbose=0, seed=0)
    peer.fit(*parts("training.parquet"))
    if task == "regression":
        print(root_mean_squared_error(truth, peer.predict(fresh)))
    else:
        print(log_loss(truth, peer.predict_proba(fresh), labels=peer.classes_))


if __name__ == "__main__":
    main()
