"""Why a text splits as it does."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from piecework.explaining.trace import AddedMatch, Loss, Step, Symbol, Word
from piecework.lab import limits
from piecework.lab.fields import Name, Text
from piecework.lab.workspace import WorkspaceDep

router = APIRouter(tags=["why"])


class ExplainRequest(BaseModel):
    tokenizer: Name
    text: Text
    parse_special: bool = False


class Explanation(BaseModel):
    """The fields of the library's `Trace`. Every `data` is bytes in hexadecimal."""

    model_config = ConfigDict(ser_json_bytes="hex")

    algorithm: str
    model: str
    vocab_size: int
    merge_count: int | None
    unknown_id: int | None
    byte_level: bool
    added: list[AddedMatch]
    normalizers: list[Step]
    splitters: list[Step]
    words: list[Word]
    framing: list[Symbol | None] = Field(description="What a model gets around the text, which is the null.")
    ids: list[int]
    losses: list[Loss]


@router.post("/explain")
def explain(asked: ExplainRequest, workspace: WorkspaceDep) -> Explanation:
    """Every stage of encoding a text, with each word's merges, attempts or lattice."""
    limits.check_text(asked.text, limits.EXPLAIN_CHARACTERS)
    trace = workspace.get(asked.tokenizer).explain(asked.text, parse_special=asked.parse_special)
    fields = {name: getattr(trace, name) for name in Explanation.model_fields}
    fields["framing"] = [piece and Symbol(*piece) for piece in trace.framing]
    return Explanation(**fields)
