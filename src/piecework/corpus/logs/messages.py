"""Append messages and tools to a conversation, from the spelling of any API. Content becomes plain text.

The providers' types of block do not clash, so nothing here asks whose record it is.
"""

from __future__ import annotations

from typing import Any

import msgspec

from piecework.corpus import limits
from piecework.corpus.logs.model import Conversation, Message, Passage, Tool
from piecework.corpus.logs.values import (
    Malformed,
    Object,
    as_json,
    first,
    mapping,
    objects,
    text,
    unpacked,
    wrong,
)

_ROLES = ("user", "assistant", "system", "tool", "developer")
_SPELLINGS = {
    **{role: role for role in _ROLES},
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "ai", "bot", "model", "bard", "bing"), "assistant"),
    **dict.fromkeys(("function", "ipython", "observation", "function_response"), "tool"),
}

_TEXTS = frozenset({"text", "input_text", "output_text", "summary_text", "reasoning_text"})
_IMAGES = frozenset({"image", "image_url", "input_image", "computer_screenshot"})
_AUDIO = frozenset({"audio", "audio_url", "input_audio", "output_audio"})
_FILES = frozenset({"file", "input_file", "container_upload", "video", "video_url"})
_PAYLOADS = frozenset(
    {"source", "data", "image_url", "input_audio", "file", "file_id", "file_data", "file_url"}
)
_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use"})
_RESULTS = frozenset({"tool_result", "mcp_tool_result"})

_BUILT_IN_TOOLS = "the provider's built-in tools"
_HIDDEN_REASONING = "encrypted reasoning"
STORED = "history or prompts stored by the provider"

_TOO_DEEP = f"the tools are nested deeper than the limit of {limits.JSON_DEPTH} levels"
_encode = msgspec.json.Encoder(enc_hook=str).encode
_KEPT, _KEPT_BYTES = 32, 1 << 18
_converted: dict[bytes, tuple[list[Tool], tuple[str, ...]]] = {}
"""By their JSON, since most logs send the same few lists of tools with every request."""


def add_turns(conversation: Conversation, turns: Any) -> None:
    """Of OpenAI's chat API, Anthropic's or ShareGPT."""
    for turn in objects(turns, "the list of messages"):
        if len(turn) == 2 and type(turn.get("content")) is str and turn.get("role") in _ROLES:
            conversation.messages.append({"role": turn["role"], "content": turn["content"]})
        elif turn.get("from") is None:
            add_message(conversation, turn)
        else:
            _add_sharegpt_turn(conversation, turn)


def add_message(conversation: Conversation, logged: Object) -> None:
    role, said = _role_of(logged.get("role")), logged.get("content")
    if "content" not in logged and role != "assistant":
        raise Malformed(f"a {role} message has no 'content'")
    message = say(conversation, role, logged.get("refusal") if said is None else said)
    for key in ("name", "tool_call_id"):
        if value := logged.get(key):
            message[key] = str(value)
    if role == "assistant":
        _add_actions(conversation, logged, message)
        if "content" not in logged and len(message) == 2 and first(logged, "refusal", "audio") is None:
            raise Malformed("an assistant message has no 'content' or 'tool_calls'")


def _role_of(name: Any) -> str:
    if role := _SPELLINGS.get(text(name, "a message's role")) or _SPELLINGS.get(name.strip().lower()):
        return role
    raise Malformed(f"the role {name[:40]!r} is not system, developer, user, assistant or tool")


def _add_actions(conversation: Conversation, logged: Object, message: Object) -> None:
    calls = objects(logged.get("tool_calls") or [], "'tool_calls'")
    if legacy := logged.get("function_call"):
        calls = [*calls, {"function": legacy}]
    for call in calls:
        function = mapping(first(call, "function", "custom") or call, "a tool call's function")
        made = _call(call.get("id"), function.get("name"), first(function, "arguments", "input"))
        message.setdefault("tool_calls", []).append(made)
    if isinstance(thought := first(logged, "reasoning_content", "reasoning", "thinking"), str):
        _think(message, thought)
    if logged.get("audio"):
        conversation.audio += 1


def _add_sharegpt_turn(conversation: Conversation, turn: Object) -> None:
    value = first(turn, "value", "content", "text")
    if value is None:
        raise wrong("a turn's 'value'", value, "text")
    if turn["from"] != "function_call":
        say(conversation, _role_of(turn["from"]), value)
    elif isinstance(calls := unpacked(value), dict | list):
        calls = calls if isinstance(calls, list) else [calls]
        add_message(conversation, {"role": "assistant", "tool_calls": calls})
    else:
        say(conversation, "assistant", value)


def add_choices(conversation: Conversation, choices: Any) -> None:
    """The older completions API has `text` where chat has `message`."""
    start = len(conversation.messages)
    for choice in objects(choices, "'choices'"):
        if (message := choice.get("message")) is not None:
            add_message(conversation, {"content": None, **mapping(message, "a choice"), "role": "assistant"})
        elif choice.get("delta") is not None:
            raise Malformed("the response is one chunk of a stream, not the whole reply")
        else:
            say(conversation, "assistant", text(choice.get("text"), "a choice's message or text"))
    conversation.other_outputs = tuple(conversation.messages[start + 1 :])
    del conversation.messages[start + 1 :]


def add_items(conversation: Conversation, items: Any, what: str) -> None:
    """Of the Responses API. Neighbouring items by the assistant (reasoning, text, calls) are one turn."""
    messages, start = conversation.messages, len(conversation.messages)

    def turn() -> Message:
        if len(messages) == start or messages[-1]["role"] != "assistant":
            messages.append({"role": "assistant", "content": ""})
        return messages[-1]

    for item in objects(items, what):
        kind = text(item.get("type") or "message", "an item's type")
        if kind == "message":
            add_message(conversation, item)
            if len(messages) > start + 1 and messages[-1]["role"] == messages[-2]["role"] == "assistant":
                _merge(conversation)
        elif kind in ("function_call", "custom_tool_call"):
            call = _call(item.get("call_id"), item.get("name"), first(item, "arguments", "input"))
            turn().setdefault("tool_calls", []).append(call)
        elif kind.endswith("_call_output"):
            messages.append(_result(conversation, item.get("call_id"), item.get("output")))
        elif kind == "reasoning":
            # A summary is not what was billed, so only the reasoning itself is kept.
            _think(turn(), _flattened(conversation, item.get("content") or None))
            if not item.get("content"):
                add_unseen(conversation, _HIDDEN_REASONING)
        elif kind in ("item_reference", "compaction"):
            add_unseen(conversation, STORED)
        elif kind.endswith("_call") or kind.startswith("mcp_"):
            add_unseen(conversation, _BUILT_IN_TOOLS)
        else:
            raise Malformed(f"an item of {what} has the unknown type {kind[:40]!r}")


def _merge(conversation: Conversation) -> None:
    """Join the last message to the one before, unless a passage points into it."""
    messages = conversation.messages
    if conversation.passages and conversation.passages[-1].message == len(messages) - 1:
        return
    later, earlier = messages.pop(), messages[-1]
    earlier["content"] = "\n".join(filter(None, (earlier["content"], later["content"])))
    _think(earlier, later.get("reasoning_content", ""))
    if calls := later.get("tool_calls"):
        earlier.setdefault("tool_calls", []).extend(calls)


def add_tools(conversation: Conversation, tools: Any) -> None:
    try:
        key = _encode(tools)
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    if (known := _converted.get(key)) is None:
        if limits.is_too_deep(key):
            raise Malformed(_TOO_DEEP)
        blank = Conversation()
        _convert_tools(blank, msgspec.json.decode(key))
        known = blank.tools, blank.unseen
        if len(_converted) >= _KEPT:
            _converted.clear()
        if len(key) <= _KEPT_BYTES:
            _converted[key] = known
    conversation.tools = known[0]
    for what in known[1]:
        add_unseen(conversation, what)


def _convert_tools(conversation: Conversation, tools: Any) -> None:
    for tool in objects(tools, "'tools'"):
        if (function := tool.get("function")) is not None:
            function = mapping(function, "a tool's function")
        elif tool.get("type") in (None, "function", "custom"):
            function = mapping(tool.get("custom") or tool, "a custom tool")
        else:
            add_unseen(conversation, _BUILT_IN_TOOLS)
            continue
        plain: dict[str, Any] = {"name": text(function.get("name"), "a tool's name")}
        if (description := function.get("description")) is not None:
            plain["description"] = text(description, "a tool's description")
        if (schema := first(function, "parameters", "input_schema")) is not None:
            plain["parameters"] = mapping(schema, "a tool's schema")
        if function.get("strict") is not None and tool.get("function") is not None:
            plain["strict"] = function["strict"]
        conversation.tools.append({"type": "function", "function": plain})


def say(conversation: Conversation, role: str, content: Any) -> Message:
    """Append a message, after one for each tool result in it, and return the last. Line ends join blocks."""
    messages = conversation.messages
    message: Message = {"role": role, "content": ""}
    if isinstance(content, str):
        message["content"] = content
    elif role == "tool":
        message = _result(conversation, None, content)
    elif isinstance(content, list | dict):
        before = len(messages)
        spans = _fill(conversation, message, content if isinstance(content, list) else [content])
        if len(messages) > before and role == "user" and not message["content"]:
            return messages[-1]
        conversation.passages += tuple(Passage(len(messages), *span) for span in spans)
    elif content is not None:
        raise wrong("a message's content", content, "text or a list of blocks")
    messages.append(message)
    return message


def add_unseen(conversation: Conversation, what: str) -> None:
    if what not in conversation.unseen:
        conversation.unseen += (what,)


def _call(id: Any, name: Any, arguments: Any) -> Object:
    function = {
        "name": text(name, "a tool call's name"),
        "arguments": "{}" if arguments is None else as_json(arguments),
    }
    return {"id": "" if id is None else str(id), "type": "function", "function": function}


def _result(conversation: Conversation, id: Any, content: Any) -> Message:
    """A tool's message. Its content may be blocks, or data that was logged before it became JSON."""
    message = {"role": "tool", "content": _flattened(conversation, content)}
    if id is not None:
        message["tool_call_id"] = str(id)
    return message


def _flattened(conversation: Conversation, content: Any) -> str:
    if content is None:
        return ""
    if not (isinstance(content, list) and any(map(_is_plain, content))):
        return as_json(content)
    pieces = (_text_of(conversation, block) if _is_plain(block) else as_json(block) for block in content)
    return "\n".join(filter(None, pieces))


def _think(message: Message, thought: str) -> None:
    if thought:
        earlier = message.get("reasoning_content")
        message["reasoning_content"] = f"{earlier}\n{thought}" if earlier else thought


def _fill(conversation: Conversation, message: Message, blocks: list[Any]) -> list[tuple[int, int]]:
    """Put blocks into a message, and return where the retrieved documents are."""
    pieces, spans, length = [], [], 0
    for block in blocks:
        kind = _type_of(block)
        if kind in _CALLS:
            made = _call(block.get("id"), block.get("name"), block.get("input"))
            message.setdefault("tool_calls", []).append(made)
        elif kind in _RESULTS and message["role"] == "user":
            conversation.messages.append(
                _result(conversation, block.get("tool_use_id"), block.get("content"))
            )
        elif kind == "thinking":
            _think(message, _flattened(conversation, block.get("thinking")))
        elif piece := _text_of(conversation, block):
            if kind in ("document", "search_result"):
                spans.append((length, length + len(piece)))
            pieces.append(piece)
            length += len(piece) + 1
    message["content"] = "\n".join(pieces)
    return spans


def _type_of(block: Any) -> str:
    if isinstance(block, str):
        return "text"
    if not isinstance(block, dict):
        raise wrong("a content block", block, "an object")
    return text(block.get("type") or ("text" if "text" in block else None), "a content block's type")


def _is_plain(block: Any) -> bool:
    """Whether an item is a block of text or an attachment, and not a tool's data that has a `type` too."""
    kind = block.get("type") if isinstance(block, dict) else None
    return isinstance(kind, str) and (
        (kind in _TEXTS and "text" in block)
        or (kind in _IMAGES | _AUDIO | _FILES and not _PAYLOADS.isdisjoint(block))
        or (kind in ("document", "search_result") and "source" in block)
    )


def _text_of(conversation: Conversation, block: Any) -> str:
    if isinstance(block, str):
        return block
    kind = _type_of(block)
    if kind in _TEXTS or kind == "refusal":
        return text(first(block, "text", "refusal"), "a block's text")
    if kind in ("document", "search_result"):
        return _document(conversation, block)
    if kind in _IMAGES:
        conversation.images += 1
    elif kind in _AUDIO:
        conversation.audio += 1
    elif kind in _FILES:
        conversation.files += 1
    elif kind == "redacted_thinking":
        add_unseen(conversation, _HIDDEN_REASONING)
    elif kind.endswith("tool_result"):
        add_unseen(conversation, _BUILT_IN_TOOLS)
    else:
        raise Malformed(f"a content block has the unknown type {kind[:40]!r}")
    return ""


def _document(conversation: Conversation, block: Object) -> str:
    pieces = [block.get("title"), block.get("context")]
    if block["type"] == "search_result":
        pieces += [block.get("source"), block.get("content")]
    elif (source := mapping(block.get("source"), "a document's source")).get("type") in ("text", "content"):
        pieces.append(first(source, "data", "content"))
    else:
        conversation.files += 1
    return "\n".join(_flattened(conversation, piece) for piece in pieces if piece)
