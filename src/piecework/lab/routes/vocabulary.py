"""Search a vocabulary, and see how one of its tokens is built."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from piecework.analysis.merge_tree import MergeTree, merge_tree
from piecework.analysis.vocabulary import search_vocabulary
from piecework.lab import limits
from piecework.lab.fields import Name
from piecework.lab.workspace import WorkspaceDep

router = APIRouter(tags=["vocabulary"])

Kind = Literal["normal", "added", "special"]


class VocabularySearch(BaseModel):
    tokenizer: Name
    query: str = Field("", max_length=limits.QUERY_CHARACTERS, description="Plain text, or a whole spelling.")
    ignore_case: bool = False
    kind: Kind | None = None
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=1, le=limits.LISTED_TOKENS)


class VocabularyEntry(BaseModel):
    id: int
    token: str
    data: str = Field(description="Its bytes, in hexadecimal.")
    kind: Kind


class VocabularyPage(BaseModel):
    matches: int
    vocab_size: int
    entries: list[VocabularyEntry] = Field(description="Whole matches first, and otherwise by ID.")


class TokenRequest(BaseModel):
    tokenizer: Name
    id: int


class TokenOrigin(BaseModel):
    """Every `data` is bytes in hexadecimal."""

    model_config = ConfigDict(ser_json_bytes="hex")

    tree: MergeTree


@router.post("/vocabulary/search")
def search(asked: VocabularySearch, workspace: WorkspaceDep) -> VocabularyPage:
    """One page of the tokens whose text contains the query."""
    tokenizer = workspace.get(asked.tokenizer)
    found = search_vocabulary(tokenizer, asked.query, ignore_case=asked.ignore_case, kind=asked.kind)
    entries = [
        VocabularyEntry(id=each.id, token=each.token, data=each.data.hex(), kind=each.kind)
        for each in found[asked.offset : asked.offset + asked.limit]
    ]
    return VocabularyPage(matches=len(found), vocab_size=tokenizer.vocab_size, entries=entries)


@router.post("/vocabulary/token")
def token(asked: TokenRequest, workspace: WorkspaceDep) -> TokenOrigin:
    """A token and its merge tree, or the reason why it has none."""
    return TokenOrigin(tree=merge_tree(workspace.get(asked.tokenizer), asked.id))
