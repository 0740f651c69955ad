"""A vocabulary typed by hand. Only `keep` stores anything."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from piecework.lab import limits
from piecework.lab.listing import Listing
from piecework.lab.making import CutText, TokenizerFile, file_of, split
from piecework.lab.workspace import WorkspaceDep
from piecework.loading import from_pieces
from piecework.tokenizer import Tokenizer

router = APIRouter(prefix="/typed", tags=["train"])


class Typed(BaseModel):
    pieces: list[str] = Field(description="In the order of their IDs. The split with the fewest wins.")
    unknown: str | None = Field(
        "<UNK>", description="Stands for uncovered text. With null, that is an error."
    )

    def tokenizer(self) -> Tokenizer:
        limits.check("the vocabulary", len(self.pieces), limits.TYPED_PIECES, "pieces", "remove some")
        longest = max(map(len, [*self.pieces, self.unknown or ""]))
        limits.check("a piece", longest, limits.TYPED_PIECE_CHARACTERS, "characters", "shorten it")
        return from_pieces(self.pieces, unknown=self.unknown)


class TypedSample(Typed):
    text: str


class TypedToKeep(Typed):
    label: str


@router.post("/split")
def split_by_typed(wanted: TypedSample) -> CutText:
    """Split a text with these pieces."""
    return split(wanted.tokenizer(), wanted.text)


@router.post("/keep")
def keep_typed(wanted: TypedToKeep, workspace: WorkspaceDep) -> Listing:
    """Add it to this visitor's tokenizers, as `typed:LABEL`."""
    return workspace.add(wanted.tokenizer(), wanted.label, "typed", "A list of pieces; the fewest win.")


@router.post("/file")
def typed_file(wanted: Typed) -> TokenizerFile:
    """Its tokenizer.json."""
    return file_of(wanted.tokenizer())
