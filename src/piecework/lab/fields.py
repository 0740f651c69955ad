"""Kinds of field that several requests have."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from piecework.lab import limits


def _well_formed(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text


Text = Annotated[str, AfterValidator(_well_formed)]
"""A lone surrogate, which no answer could quote, counts as U+FFFD, as in the library."""
Name = Annotated[str, Field(min_length=1, max_length=limits.NAME_CHARACTERS, examples=["starter"])]
"""Of a tokenizer."""
Names = Annotated[list[Name], Field(min_length=1, max_length=limits.SIDE_BY_SIDE)]
Price = Annotated[
    str, Field(max_length=limits.PRICE_CHARACTERS, description="USD for a million tokens.", examples=["2.50"])
]
Window = Annotated[int, Field(ge=1, le=10**9, description="In tokens.")]
