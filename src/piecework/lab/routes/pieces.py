"""A text or a conversation, split by up to four tokenizers.

This runs at every keystroke. The models document the answer, which is built and written without them.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

import msgspec
from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from piecework.analysis.columns import LONGEST, Columns, Kind, columns_of, columns_of_text, disagreements
from piecework.analysis.round_trip import round_trip
from piecework.chat import generic
from piecework.chat.encoder import ChatPieces
from piecework.lab import limits
from piecework.lab.fields import Names, Text
from piecework.lab.workspace import WorkspaceDep
from piecework.report.document import Axis, BarChart, Series, compact
from piecework.report.markup import Element, drawn
from piecework.tokenizer import Tokenizer

router = APIRouter(tags=["pieces"])

_EXPLAINED = 200
"""Characters. Explaining runs in Python, and this much leaves typing fluent."""
_LENGTHS = ("<1", *map(str, range(1, 12)), "12+")
"""Longer pieces share the last bar, so that charts side by side have the same axis."""


class TextToSplit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: Text
    tokenizers: Names
    add_special: bool = False
    parse_special: bool = False


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Text


class ChatToSplit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    messages: list[ChatMessage] = Field(min_length=1, max_length=limits.CHAT_MESSAGES)
    tokenizers: Names
    add_generation_prompt: bool = True


class TokenTable(BaseModel):
    """A column for each fact about the distinct tokens, in order of ID."""

    id: list[int]
    token: list[str] = Field(description="The vocabulary's spelling.")
    text: list[str] = Field(description="The bytes as text, with U+FFFD for part of a character.")
    hex: list[str]
    kind: list[Kind]


class Lost(BaseModel):
    stage: str
    description: str
    before: str
    after: str
    start: int
    end: int


class Verdict(BaseModel):
    lossless: bool
    losses: list[Lost] = Field(description=f"In about {_EXPLAINED} characters from the first difference.")
    complete: bool = Field(description="False if more may be lost after those.")


class SplitColumns(BaseModel):
    tokenizer: str
    count: int
    characters_per_token: float | None = Field(description="Spaces aside. Null with no tokens.")
    ids: list[int]
    starts: list[int] = Field(description="Tokens that share a character share its span.")
    ends: list[int] = Field(description="What `add_special` adds spans 0 to 0.")
    joined: list[int] = Field(description="Places of tokens that go on with the character before them.")
    tokens: TokenTable
    lengths: list[int] = Field(
        description=f"Pieces with 0, 1, ... whole characters, up to {LONGEST} or more."
    )
    length_chart: Element


class TextSplit(SplitColumns):
    round_trip: Verdict


class ChatSplit(SplitColumns):
    text: str = Field(description="The rendered conversation, which the spans index.")
    framing: list[int] = Field(description="Places of the tokens that the template wrote.")
    template: Literal["own", "generic"]
    note: str | None = Field(description="What to tell the reader about a generic template.")


class Counters(BaseModel):
    characters: int
    words: int = Field(description="Runs between whitespace.")
    bytes: int
    non_space: int


class Stretches(BaseModel):
    starts: list[int]
    ends: list[int]


class TextPieces(Counters):
    splits: list[TextSplit]
    disagreements: Stretches = Field(description="Between shared boundaries, where the splits differ.")


class ConversationPieces(Counters):
    """The counters cover the messages' content."""

    splits: list[ChatSplit]


@router.post("/pieces", response_model=TextPieces)
def split_text(asked: TextToSplit, workspace: WorkspaceDep) -> Response:
    """The tokens of a text, their spans and their counts, and where the tokenizers disagree."""
    text, parse = asked.text, asked.parse_special
    limits.check_text(text)
    counters = _counters([text])
    found, splits = [], []
    for name, tokenizer in [(name, workspace.get(name)) for name in asked.tokenizers]:
        columns = columns_of_text(tokenizer, text, add_special=asked.add_special, parse_special=parse)
        found.append(columns)
        splits.append(_split(name, columns, counters) | {"round_trip": _verdict(tokenizer, text, parse)})
    starts, ends = disagreements(found, len(text))
    return _json({**counters, "splits": splits, "disagreements": {"starts": starts, "ends": ends}})


@router.post("/pieces/chat", response_model=ConversationPieces)
def split_chat(asked: ChatToSplit, workspace: WorkspaceDep) -> Response:
    """The tokens of a conversation in each tokenizer's own template, or else in a generic one."""
    counters = _counters([message.content for message in asked.messages])
    limits.check("the chat", counters["characters"], limits.CHAT_CHARACTERS, "characters", "shorten it")
    splits = []
    for name, tokenizer in [(name, workspace.get(name)) for name in asked.tokenizers]:
        chat, own = _chat_pieces(tokenizer, asked), tokenizer.has_chat_template
        splits.append(
            {
                **_split(name, columns_of(tokenizer, chat.pieces), counters),
                "text": chat.text,
                "framing": [place for place, piece in enumerate(chat.pieces) if piece.framing],
                "template": "own" if own else "generic",
                "note": None if own else generic.NOTE,
            }
        )
    return _json({**counters, "splits": splits})


def _chat_pieces(tokenizer: Tokenizer, asked: ChatToSplit) -> ChatPieces:
    prompt = asked.add_generation_prompt
    if tokenizer.has_chat_template:
        messages = [message.model_dump() for message in asked.messages]
        return tokenizer.chat_pieces(messages, add_generation_prompt=prompt)
    special = tokenizer.special_tokens
    ids = [special.get(marker, free) for free, marker in enumerate(generic.MARKERS, tokenizer.vocab_size)]
    pairs = [(message.role, message.content) for message in asked.messages]
    return generic.generic_pieces(tokenizer.pieces, ids, pairs, prompt)


def _counters(texts: Sequence[str]) -> dict[str, int]:
    words = " ".join(texts).split()
    return {
        "characters": sum(map(len, texts)),
        "words": len(words),
        "bytes": sum(len(text.encode()) for text in texts),
        "non_space": sum(map(len, words)),
    }


def _split(name: str, columns: Columns, counters: dict[str, int]) -> dict[str, Any]:
    count = len(columns.ids)
    return {
        "tokenizer": name,
        "count": count,
        "characters_per_token": counters["non_space"] / count if count else None,
        "tokens": columns.tokens._asdict(),
        **{key: getattr(columns, key) for key in ("ids", "starts", "ends", "joined", "lengths")},
        "length_chart": _length_chart(columns.lengths.tolist()),
    }


def _length_chart(lengths: list[int]) -> Element:
    last = len(_LENGTHS) - 1
    pieces = Series("pieces", [*(lengths + [0] * last)[:last], sum(lengths[last:])])
    axis = Axis(format=lambda count: compact(count) if count else "")
    return drawn(BarChart("Pieces by length in characters", _LENGTHS, [pieces], axis, upright=True))


def _verdict(tokenizer: Tokenizer, text: str, parse_special: bool) -> dict[str, Any]:
    trip = round_trip(tokenizer, text, stretch=_EXPLAINED, parse_special=parse_special)
    losses = [{"stage": it.stage, "description": it.description, **asdict(it.change)} for it in trip.losses]
    return {"lossless": trip.lossless, "losses": losses, "complete": trip.complete}


def _json(answer: dict[str, Any]) -> Response:
    body = msgspec.json.encode(answer, enc_hook=lambda array: array.tolist())
    return Response(body, media_type="application/json")
