"""What may come next, by counting."""

from fastapi import APIRouter
from pydantic import BaseModel

from piecework.analysis.next_token import NextTokens, next_tokens
from piecework.catalog.weights import TOY
from piecework.lab import limits
from piecework.lab.fields import Text
from piecework.lab.workspace import WorkspaceDep

router = APIRouter(tags=["embeddings"])


class Beginning(BaseModel):
    text: Text


@router.post("/next-token")
def next_token(asked: Beginning, workspace: WorkspaceDep) -> NextTokens:
    """A toy: how often each token of `toy-words` follows the text's last token in one short story."""
    limits.check_text(asked.text, limits.EMBED_CHARACTERS)
    return next_tokens(workspace.get(TOY), asked.text)
