"""From IDs to the rows of an embedding table, and to the token that may come next."""

from dataclasses import replace
from functools import lru_cache
from threading import Lock
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from piecework.analysis.embeddings import EmbeddedText, Embeddings, embed, load_embeddings
from piecework.analysis.next_token import NextTokens, next_tokens
from piecework.catalog.weights import TOY, source_for
from piecework.errors import NotFoundError
from piecework.lab import limits
from piecework.lab.errors import ForbiddenError
from piecework.lab.fields import Name, Text
from piecework.lab.workspace import Workspace, WorkspaceDep
from piecework.tokenizer import Tokenizer

router = APIRouter(tags=["embeddings"])

Table = Literal["toy", "real", "withheld", "none"]

_downloading = Lock()


class TableRequest(BaseModel):
    tokenizer: Name


class RowsRequest(TableRequest):
    text: Text = ""
    id: int | None = Field(None, description="Whose neighbours to list. With no text, also whose row.")
    neighbours: int = Field(8, ge=1, le=limits.NEIGHBOURS)
    real: bool = Field(False, description="Read real weights, which must be on this machine by now.")
    shuffle: int | None = Field(None, ge=0, description="A seed: first renumber tokens and rows alike.")


class Rows(BaseModel):
    table: Table = Field(description="A shared lab withholds real weights.")
    embedded: EmbeddedText | None = Field(default=None, description="For the toy, and real weights if asked.")


@router.post("/embeddings")
def rows(asked: RowsRequest, workspace: WorkspaceDep) -> Rows:
    """The rows that a text selects, and one token's neighbours by vector and by ID. Never downloads."""
    limits.check_text(asked.text, limits.EMBED_CHARACTERS)
    table = _table(workspace, asked.tokenizer)
    if not (table == "toy" or (table == "real" and asked.real)):
        return Rows(table=table)
    opened = _opened(workspace.get(asked.tokenizer))
    if asked.shuffle is not None:
        opened = opened.shuffled(asked.shuffle)
    centre = opened.tokenizer.encode(asked.text)[:1] if asked.id is None else [asked.id]
    found = embed(opened, asked.text, tokens=centre, neighbours=asked.neighbours)
    # A local model's own names are paths.
    return Rows(table=table, embedded=replace(found, tokenizer=asked.tokenizer, weights=asked.tokenizer))


@router.post("/embeddings/download")
def download(asked: TableRequest, workspace: WorkspaceDep) -> Rows:
    """Fetch a model's embedding table, and none of its other weights, unless it is here already."""
    if workspace.settings.share:
        raise ForbiddenError(f"a shared lab loads no real weights; use {TOY}, or start a lab of your own")
    if (table := _table(workspace, asked.tokenizer)) == "none":
        raise NotFoundError(f"{asked.tokenizer!r} comes with no weights; use gpt2, or {TOY} for a toy table")
    with _downloading:
        load_embeddings(workspace.get(asked.tokenizer))
    return Rows(table=table)


def _table(workspace: Workspace, name: str) -> Table:
    tokenizer = workspace.get(name)
    if workspace.describe(name).own:  # its maker chose its name, which may be another's
        return "none"
    try:
        source = source_for(tokenizer.name, tokenizer.info().files)
    except NotFoundError:
        return "none"
    return "toy" if source == TOY else "withheld" if workspace.settings.share else "real"


@lru_cache(4)
def _opened(tokenizer: Tokenizer) -> Embeddings:
    return load_embeddings(tokenizer, offline=True)


class Beginning(BaseModel):
    text: Text


@router.post("/next-token")
def next_token(asked: Beginning, workspace: WorkspaceDep) -> NextTokens:
    """A toy: how often each token of `toy-words` follows the text's last token in one short story."""
    limits.check_text(asked.text, limits.EMBED_CHARACTERS)
    return next_tokens(workspace.get(TOY), asked.text)
