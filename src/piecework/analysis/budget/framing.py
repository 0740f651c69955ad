"""The size of each request in a conversation, and its parts, under one model's tokenizer and framing."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from piecework.analysis.budget.models import Framing
from piecework.analysis.excerpts import Excerpt
from piecework.chat import hosted
from piecework.chat.hosted import message_texts
from piecework.corpus.logs import Conversation, Message, Tool
from piecework.errors import LimitError, PieceworkError
from piecework.tokenizer import Tokenizer

PART_OF_ROLE = {"system": "system", "developer": "system", "tool": "retrieved"}
"""Other messages are history, but for the last user turn."""

RENDERING = 1 << 24
"""The characters of a log that go through a chat template before framing is reused among like requests."""
_RENDERING_OVERHEAD = 2_000
_REMEMBERED = 2_000
_MOST_STOPS = 3
_PROBE = [{"role": "user", "content": "Hello"}]
_REUSED = "the log is long, so the template's framing is reused among requests of one shape"
_NO_TOOLS = "its chat template leaves tools out, so they are added in generic framing"

_Pairs = list[tuple[int, int]]


class Counted(NamedTuple):
    """One conversation's text under one tokenizer."""

    own: list[int]
    """For each message, and then each further choice: its content, name and tool calls."""
    content: list[int]
    retrieved: dict[int, int]
    """By message: the part of `own` that is retrieved documents."""
    thinking: dict[int, int]
    """By message: logged reasoning, which is no part of `own`."""


class Texts:
    """The distinct texts in some conversations, so that a tokenizer counts each once, all in one call."""

    def __init__(self, conversations: Sequence[Conversation]) -> None:
        self.conversations = conversations
        self.tool_keys = [msgspec.json.encode(each.tools) if each.tools else b"" for each in conversations]
        self._places: dict[str, int] = {}
        self._layouts = [self._lay_out(each) for each in conversations]

    def count(self, tokenizer: Tokenizer, threads: int | None) -> list[Counted]:
        tokens = tokenizer.count_batch(list(self._places), threads=threads).tolist()
        found = []
        for contents, extras, passages, thoughts in self._layouts:
            content = [tokens[place] for place in contents]
            own = content.copy() if extras else content
            for message, place in extras:
                own[message] += tokens[place]
            retrieved: dict[int, int] = {}
            for message, place in passages:
                retrieved[message] = min(retrieved.get(message, 0) + tokens[place], own[message])
            found.append(Counted(own, content, retrieved, {at: tokens[place] for at, place in thoughts}))
        return found

    def _place(self, text: str) -> int:
        return self._places.setdefault(text, len(self._places))

    def _lay_out(self, conversation: Conversation) -> tuple[list[int], _Pairs, _Pairs, _Pairs]:
        place, messages = self._place, conversation.messages
        contents, extras, thoughts = [], [], []
        for at, message in enumerate((*messages, *conversation.other_outputs)):
            contents.append(place(message["content"]))
            if len(message) > 2:
                extras += [(at, place(text)) for text in message_texts(message)[1:]]
                if thought := message.get("reasoning_content"):
                    thoughts.append((at, place(thought)))
        passages = [
            (at, place(messages[at]["content"][start:end])) for at, start, end in conversation.passages
        ]
        return contents, extras, passages, thoughts


def apportion(parts: Sequence[int], total: int) -> list[int]:
    """Whole numbers in the proportions of `parts`, which must not all be zero, that add up to `total`."""
    whole, reached, given, shares = sum(parts), 0, 0, []
    for part in parts:
        reached += part
        shares.append((2 * reached * total + whole) // (2 * whole) - given)
        given += shares[-1]
    return shares


class Framer:
    """For one part of a log. `doubts` says why counts are not exact, and for how many requests."""

    def __init__(self, tokenizer: Tokenizer, framing: Framing, rendering: int = RENDERING) -> None:
        self.doubts: Counter[str] = Counter()
        self._tokenizer, self._framing, self._rendering = tokenizer, framing, rendering
        self._roles: dict[str, int] = {}
        self._tools: dict[Hashable, int] = {}
        self._shapes: dict[Hashable, int] = {}
        self._stops: list[PieceworkError] = []

    def requests(self, conversation: Conversation, counted: Counted, tool_key: bytes) -> list[list[int]]:
        """Each request's input, in the order of `INPUT_PARTS`."""
        rows = list(_text_parts(conversation, counted))
        if conversation.kind != "chat":
            return rows
        if self._framing == "template":
            self._by_template(conversation, counted, tool_key, rows)
        else:
            self._by_rule(conversation, tool_key, rows)
        return rows

    def _by_rule(self, conversation: Conversation, tool_key: bytes, rows: list[list[int]]) -> None:
        tools = self._tools_by_rule(conversation, tool_key) if tool_key else 0
        framing, start, uses_tools = hosted.REPLY_TOKENS, 0, bool(tool_key)
        for turn, row in zip(conversation.turns, rows, strict=True):
            for message in conversation.messages[start:turn]:
                if (role := message["role"]) not in self._roles:
                    self._roles[role] = self._tokenizer.count(role) + hosted.message_framing({"role": role})
                framing += self._roles[role]
                if len(message) > 2:
                    framing += hosted.message_framing(message) - hosted.MESSAGE_TOKENS
                uses_tools = uses_tools or role == "tool" or "tool_calls" in message
            row[0], row[2], start = framing, tools, turn
            if self._framing == "generic":
                self.doubts["no chat template is known, so the framing is generic"] += 1
            elif uses_tools and self._framing == "openai":
                self.doubts["OpenAI does not publish all of its framing for tools"] += 1

    def _tools_by_rule(self, conversation: Conversation, tool_key: bytes) -> int:
        system = [each for each in conversation.messages if PART_OF_ROLE.get(each["role"]) == "system"][:1]
        key = (tool_key, *(hash(each["content"]) for each in system))
        if (tokens := self._tools.get(key)) is None:
            tokens = hosted.count_openai(self._tokenizer, system or _PROBE, tools=conversation.tools).tools
            _remember(self._tools, key, tokens)
        return tokens

    def _by_template(
        self, conversation: Conversation, counted: Counted, tool_key: bytes, rows: list[list[int]]
    ) -> None:
        """Framing is what the template's count leaves once the parts are taken out."""
        messages, start, framing, left_out = conversation.messages, 0, 0, 0
        try:
            tools = self._tools_by_template(conversation.tools, tool_key) if tool_key else 0
            added = self._tools_by_rule(conversation, tool_key) if tool_key and not tools else 0
            for number, (turn, row) in enumerate(zip(conversation.turns, rows, strict=True)):
                new = messages[start:turn]
                if (calls := [at for at, each in enumerate(new, start) if "tool_calls" in each]) and (
                    not self._shows_calls()
                ):
                    left_out += sum(counted.own[at] - counted.content[at] for at in calls)
                row[2] = tools + added
                text, shape = sum(row), (tool_key, bool(start), *map(_shape, new))
                if self._rendering <= 0 and shape in self._shapes:
                    framing += self._shapes[shape]
                    self.doubts[_REUSED] += 1
                else:
                    before = framing
                    framing = self._render(messages[:turn], conversation.tools) + added + left_out - text
                    _remember(self._shapes, shape, framing - before)
                if added or left_out:
                    self.doubts[_NO_TOOLS] += 1
                if framing >= 0:
                    row[0] = framing
                elif text:  # The template trims or drops text.
                    rows[number] = apportion(row, max(text + framing, 0))
                start = turn
        except PieceworkError as error:
            doubt = "generic framing stands in where its chat template refuses"
            self.doubts[Excerpt(f"{doubt} ({error!s:.160})", doubt)] += sum(
                turn > start for turn in conversation.turns
            )
            generic = list(_text_parts(conversation, counted))
            self._by_rule(conversation, tool_key, generic)
            done = sum(turn <= start for turn in conversation.turns)
            rows[done:] = generic[done:]

    def _tools_by_template(self, tools: list[Tool], tool_key: bytes) -> int:
        if (tokens := self._tools.get(tool_key)) is None:
            tokens = max(self._render(_PROBE, tools) - self._render(_PROBE, []), 0)
            _remember(self._tools, tool_key, tokens)
        return tokens

    def _shows_calls(self) -> bool:
        if (tokens := self._tools.get("calls")) is None:
            call = {"id": "abcdefghi", "type": "function", "function": {"name": "find", "arguments": "{}"}}
            reply: Message = {"role": "assistant", "content": ""}
            tokens = 1  # A template that refuses the probe knows of calls, and will judge the real ones.
            with suppress(PieceworkError):
                with_call = self._render([*_PROBE, reply | {"tool_calls": [call]}], [])
                tokens = with_call - self._render([*_PROBE, reply], [])
            self._tools["calls"] = tokens
        return tokens > 0

    def _render(self, messages: Sequence[Message], tools: list[Tool]) -> int:
        if len(self._stops) >= _MOST_STOPS:
            raise self._stops[0].with_traceback(None)
        self._rendering -= _RENDERING_OVERHEAD + sum(len(each["content"]) for each in messages)
        try:
            return self._tokenizer.count_chat(list(map(_for_template, messages)), tools=tools or None)
        except LimitError as error:
            self._stops.append(error)
            raise


def _text_parts(conversation: Conversation, counted: Counted) -> Iterator[list[int]]:
    """Running sums, so that no turn's history is gone over again."""
    messages, own, passages = conversation.messages, counted.own, counted.retrieved
    system = history = retrieved = last_user = start = 0
    for turn in conversation.turns:
        for at in range(start, turn):
            role, quoted = messages[at]["role"], passages.get(at, 0)
            tokens = own[at] - quoted
            retrieved += quoted
            if role == "user":
                history, last_user = history + last_user, tokens
            elif role == "assistant":
                history += tokens
            elif role == "tool":
                retrieved += tokens
            else:
                system += tokens
        start = turn
        yield [0, system, 0, history, retrieved, last_user]


def _shape(message: Message) -> Hashable:
    """Whitespace at either end may be trimmed, or may join the framing's own."""
    content = message["content"]
    ends = not content, content[:1].isspace(), content[-1:].isspace()
    return message["role"], ends, "name" in message, len(message.get("tool_calls", ()))


def _for_template(message: Message) -> Message:
    """Templates take a call's arguments as data. Earlier reasoning is not sent again."""
    if len(message) == 2:
        return message
    message = {key: value for key, value in message.items() if key != "reasoning_content"}
    if "tool_calls" in message:
        message["tool_calls"] = [
            call | {"function": _parsed(call["function"])} for call in message["tool_calls"]
        ]
    return message


def _parsed(function: dict[str, str]) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        return {**function, "arguments": json.loads(function["arguments"])}
    return dict(function)


def _remember(table: dict[Hashable, int], key: Hashable, tokens: int) -> None:
    if len(table) >= _REMEMBERED:
        table.clear()
    table[key] = tokens
