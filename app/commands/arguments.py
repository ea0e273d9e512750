"""The arguments of the commands that train and ask. `--help` imports nothing slow."""

import argparse
import os
from pathlib import Path
from typing import Any, get_args

from whyfit.loopback import LOCAL_URL

NAMES = ("train", "predict", "runs", "diagnose")


def add(commands: Any) -> None:
    train = commands.add_parser("train", help="train a model on a file, and say why it is not better")
    train.add_argument("files", nargs="+", type=_readable, metavar="FILE", help="several are stacked by column name")
    train.add_argument("--target", metavar="COL", help="the column to predict")
    train.add_argument("--test", type=_readable, metavar="FILE", help="rows such as the model will meet")
    train.add_argument("--family", help="of model, such as ridge or boosting; default: auto")
    train.add_argument("--spec", type=_readable, metavar="FILE", help="the rest of the spec, as JSON")
    train.add_argument("--save", type=_writable, metavar="FILE", help="write the model, for `whyfit predict`")

    predict = commands.add_parser("predict", help="print a model's predictions for a file, as CSV")
    predict.add_argument("model", metavar="MODEL", help="a model file, or the id of a run")
    predict.add_argument("file", type=_readable, metavar="FILE")
    predict.add_argument("--interval", type=_share, metavar="SHARE", help="for regression, such as 0.9")
    predict.add_argument("--explain", action="store_true", help="add each column's contribution")

    runs = commands.add_parser("runs", help="list a service's runs, newest first")
    for name in ("status", "verdict", "tag", "dataset"):
        runs.add_argument(f"--{name}", help=f"only those with this {name}")
    runs.add_argument("--limit", type=_count, default=20, metavar="N", help="default: 20")

    diagnose = commands.add_parser("diagnose", help="print the verdict and the remedy of a service's run")
    diagnose.add_argument("run", metavar="RUN", help="its id")

    for command in (train, diagnose):
        command.add_argument("--report", type=_writable, metavar="FILE", help="write the report, as one HTML file")
        words = "exit with 3 if one of these is the verdict or a cause, such as overfit,mismatch"
        command.add_argument("--fail-on", type=_verdicts, action="extend", default=[], metavar="VERDICTS", help=words)
    for command in (train, predict):
        words = "how to read the files, such as decimal=comma or encoding=cp1251"
        command.add_argument("--read", type=_pair, action="append", default=[], metavar="NAME=VALUE", help=words)
    for command in (train, predict, runs, diagnose):
        default = "none, to train here" if command is train else LOCAL_URL
        command.add_argument("--url", help=f"of a service; default: WHYFIT_URL, or else {default}")
        command.add_argument("--json", action="store_true", help="print JSON")


def _readable(name: str) -> Path:
    if (path := Path("/dev/stdin" if name == "-" else name)).is_dir() or not os.access(path, os.R_OK):
        why = "it is a folder" if path.is_dir() else "it may not be read" if path.exists() else "there is no such file"
        raise argparse.ArgumentTypeError(f'"{name}": {why}')
    return path


def _writable(name: str) -> Path:
    """Known before the training, and not after it."""
    path = Path(name)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f'"{name}" cannot be written: name a file in a folder that exists')
    return path


def _verdicts(text: str) -> list[str]:
    from whyfit.diagnosis.records import Verdict

    names, known = [name.strip().lower() for name in text.split(",")], get_args(Verdict)
    for name in set(names) - set(known):
        raise argparse.ArgumentTypeError(f'"{name}" is not one of {", ".join(known)}')
    return names


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write a name and a value, such as decimal=comma")
    return name, value


def _share(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError("give a share between 0 and 1, such as 0.9")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError("give a whole number, such as 50")
    return int(text)
