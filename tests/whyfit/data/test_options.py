import pytest
from pydantic import ValidationError

from whyfit.data.options import ReadOptions


def test_options_survive_json():
    options = ReadOptions(separator="tab", header=False, types="zip:category", decimal="comma")
    assert ReadOptions.model_validate_json(options.model_dump_json()) == options


def test_a_stated_type_may_name_a_column_with_commas_and_colons():
    assert ReadOptions(types="x, y:text,a:b:number").stated_types() == {"x, y": "text", "a:b": "number"}


@pytest.mark.parametrize(
    "bad",
    [
        {"encoding": "klingon"},
        {"encoding": "base64"},
        {"encoding": "a\0"},
        {"separator": "ab"},
        {"separator": '"'},
        {"types": "zip"},
        {"types": "zip:colour"},
        {"skip_lines": -1},
        {"page": 1},
    ],
)
def test_a_bad_option_is_refused(bad):
    with pytest.raises(ValidationError):
        ReadOptions(**bad)
