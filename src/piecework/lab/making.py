"""What the routes for trained and for typed tokenizers share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, Field

from piecework.lab import limits
from piecework.tokenizer import Tokenizer


class Cut(BaseModel):
    id: int
    label: str = Field(description="The token as text. A byte that is part of a character reads \\xNN.")
    unknown: bool


class CutText(BaseModel):
    pieces: list[Cut]
    decoded: str
    exact: bool = Field(description="Whether decoding gives the text back.")


class TokenizerFile(BaseModel):
    name: str
    contents: str


def split(tokenizer: Tokenizer, text: str, label: Callable[[str], str] = str) -> CutText:
    """The only special token of a tokenizer made here is the unknown one."""
    limits.check("the sample", len(text), limits.SAMPLE_CHARACTERS, "characters", "shorten it")
    pieces, special = tokenizer.pieces(text), tokenizer.special_tokens.values()
    decoded = tokenizer.decode(piece.id for piece in pieces)
    cuts = [Cut(id=piece.id, label=label(piece.token), unknown=piece.id in special) for piece in pieces]
    return CutText(pieces=cuts, decoded=decoded, exact=decoded == text)


def file_of(tokenizer: Tokenizer) -> TokenizerFile:
    """Through `save`, which checks that the file gives the same IDs."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.json")
        tokenizer.save(path)
        return TokenizerFile(name=path.name, contents=path.read_bytes().decode())
