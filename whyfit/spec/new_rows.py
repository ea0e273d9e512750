"""Refuses a test dataset whose profile shows that a model could not read it."""

from collections.abc import Sequence

from whyfit.data.rows import table_from_rows
from whyfit.errors import DataError, SpecError, quoted
from whyfit.spec.profile import Profile


def check_new_rows(test: Profile, training: Profile, in_use: Sequence[str], target: str) -> None:
    needed = [name for name in in_use if not training.by_name[name].is_sparse]
    if not test.absent_is_zero and (absent := [name for name in needed if name not in test.by_name]):
        detail = f"The test dataset has no column {quoted(absent)}. Add it there, or ignore it."
        raise SpecError(detail, "/test_dataset")
    sparse = [name for name in in_use if training.by_name[name].is_sparse]
    if sparse and not (test.absent_is_zero or any(name in test.by_name for name in sparse)):
        raise SpecError(f"The test dataset has none of the columns {quoted(sparse, 3)}. Add some.", "/test_dataset")
    for name in filter(test.by_name.__contains__, [*needed, target]):
        trained, words = training.by_name[name], test.by_name[name].top
        if trained.type.is_numeric and words:
            try:
                table_from_rows([{name: word} for word in words], like=[trained])
            except DataError:
                detail = f'"{name}" is a {trained.type} in training, but the test dataset has {quoted(words, 3)}.'
                raise SpecError(f"{detail} Correct it there, or ignore it.", "/test_dataset") from None
