"""What a caller may say about a file, where the file does not say it."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from whyfit.data.table import ColumnType

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}

# An entry ends at its type and not at a comma, because names may hold commas and colons.
_STATED_TYPE = re.compile(rf":\s*({'|'.join(ColumnType)})\s*(?:,|$)")


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal["csv", "json", "jsonl", "parquet", "xlsx", "libsvm"] | None = Field(
        None, description="`csv` is any delimited text. Left out, the content decides."
    )
    encoding: str | None = Field(
        None, description="Such as `cp1251` or `shift_jis`. UTF-8, UTF-16 and Windows-1252 need not be named."
    )
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    separator: str | None = Field(
        None, description="One character, or `comma`, `semicolon`, `tab`, `pipe` or `space`. Left out, it is found."
    )
    types: str | None = Field(None, description="Column types to use as stated, such as `zip:category,day:datetime`.")
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, which settles whether `1,234` is about one or about a thousand."
    )
    date_order: Literal["day_first", "month_first"] | None = Field(
        None, description="Whether `01/02/2024` is in February (`day_first`) or in January (`month_first`)."
    )
    skip_lines: int | None = Field(None, ge=0, le=1_000_000, description="How many lines stand above the table.")
    sheet: str | None = Field(
        None, description="A workbook's sheet, by name or by position from 1. Left out, the first that has rows."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is not None:
            try:
                "a".encode(name)
            except (LookupError, ValueError):
                raise ValueError("not a known text encoding; use a name such as utf-8, cp1251 or shift_jis") from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given is None:
            return None
        separator = "\t" if given == r"\t" else SEPARATORS.get(given.lower(), given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise ValueError(f"use one ASCII character other than a quote or a line end, or {', '.join(SEPARATORS)}")
        return separator

    @field_validator("types")
    @classmethod
    def _well_formed(cls, types: str | None) -> str | None:
        _parse_types(types or "")
        return types

    def stated_types(self) -> dict[str, ColumnType]:
        return _parse_types(self.types or "")


def _parse_types(types: str) -> dict[str, ColumnType]:
    *entries, rest = _STATED_TYPE.split(types)
    if rest.strip():
        raise ValueError(f"write name:type pairs such as zip:category,day:datetime, with types {', '.join(ColumnType)}")
    return {name.strip(): ColumnType(kind) for name, kind in zip(entries[::2], entries[1::2], strict=True)}
