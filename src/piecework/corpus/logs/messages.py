"""Append messages and tools to a conversation, from the spelling of any API. Content becomes plain text.

OpenAI's and Anthropic's types of block do not clash, so nothing here asks whose record it is. The readers of
other APIs respell their blocks as these.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import msgspec

from piecework.corpus import limits
from piecework.corpus.logs.model import Attachment, Conversation, Message, Passage, Tool
from piecework.corpus.logs.values import (
    Malformed,
    Object,
    as_json,
    first,
    inner,
    label,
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
_MEDIA: dict[str, Literal["image", "audio", "video", "file"]] = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), "image"),
    **dict.fromkeys(("audio", "audio_url", "input_audio", "output_audio"), "audio"),
    **dict.fromkeys(("video", "video_url"), "video"),
    **dict.fromkeys(("file", "input_file", "container_upload"), "file"),
}
_PAYLOADS = frozenset(
    {"source", "data", "image_url", "input_audio", "file", "file_id", "file_data", "file_url"}
)
_CALLS = frozenset({"tool_use", "server_tool_use", "mcp_tool_use"})
_RESULTS = frozenset({"tool_result", "mcp_tool_result"})

BUILT_IN_TOOLS = "the provider's built-in tools"
HIDDEN_REASONING = "encrypted reasoning"
STORED = "history or prompts stored by the provider"

_TOO_DEEP = f"the tools are nested deeper than the limit of {limits.JSON_DEPTH} levels"
_encode = msgspec.json.Encoder(enc_hook=str).encode
_KEPT, _KEPT_BYTES = 32, 1 << 18
_converted: dict[tuple[object, bytes], tuple[list[Tool], tuple[str, ...]]] = {}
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


def is_assistant(message: Object) -> bool:
    return (
        isinstance(role := message.get("role"), str) and _SPELLINGS.get(role.strip().lower()) == "assistant"
    )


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
        made = tool_call(call.get("id"), function.get("name"), first(function, "arguments", "input"))
        message.setdefault("tool_calls", []).append(made)
    if isinstance(thought := first(logged, "reasoning_content", "reasoning", "thinking"), str):
        think(message, thought)
    if logged.get("audio"):
        conversation.attachments += (Attachment("audio", len(conversation.messages) - 1),)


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


def add_tools(
    conversation: Conversation, tools: Any, respell: Callable[[Object], list[Object]] | None = None
) -> None:
    """`respell` turns an item of the list into tools as OpenAI or Anthropic write them."""
    try:
        spelled = _encode(tools)
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    if (known := _converted.get((respell, spelled))) is None:
        if limits.is_too_deep(spelled):
            raise Malformed(_TOO_DEEP)
        listed = objects(msgspec.json.decode(spelled), "'tools'")
        known = _convert_tools([tool for item in listed for tool in respell(item)] if respell else listed)
        if len(_converted) >= _KEPT:
            _converted.clear()
        if len(spelled) <= _KEPT_BYTES:
            _converted[respell, spelled] = known
    conversation.tools, conversation.builtin_tools = known
    if conversation.builtin_tools:
        add_unseen(conversation, BUILT_IN_TOOLS)


def _convert_tools(tools: list[Object]) -> tuple[list[Tool], tuple[str, ...]]:
    functions, built_in = [], []
    for tool in tools:
        if (function := tool.get("function")) is not None:
            function = mapping(function, "a tool's function")
        elif tool.get("type") in (None, "function", "custom"):
            function = mapping(tool.get("custom") or tool, "a custom tool")
        else:
            built_in.append(str(tool["type"]))
            continue
        plain: dict[str, Any] = {"name": text(function.get("name"), "a tool's name")}
        if (description := function.get("description")) is not None:
            plain["description"] = text(description, "a tool's description")
        if (schema := first(function, "parameters", "input_schema")) is not None:
            plain["parameters"] = mapping(schema, "a tool's schema")
        plain |= {key: function[key] for key in ("strict", "defer_loading") if function.get(key) is not None}
        functions.append({"type": "function", "function": plain})
    return functions, tuple(built_in)


def say(conversation: Conversation, role: str, content: Any) -> Message:
    """Append a message, after one for each tool result in it, and return the last. Line ends join blocks."""
    messages = conversation.messages
    message: Message = {"role": role, "content": ""}
    if isinstance(content, str):
        message["content"] = content
    elif role == "tool":
        message = tool_result(conversation, None, content)
    elif isinstance(content, list | dict):
        before = len(messages)
        spans = _fill(conversation, message, content if isinstance(content, list) else [content])
        attached = conversation.attachments and conversation.attachments[-1].message == len(messages)
        if len(messages) > before and role == "user" and not (message["content"] or attached):
            return messages[-1]
        conversation.passages += tuple(Passage(len(messages), *span) for span in spans)
    elif content is not None:
        raise wrong("a message's content", content, "text or a list of blocks")
    messages.append(message)
    return message


def add_unseen(conversation: Conversation, what: str) -> None:
    if what not in conversation.unseen:
        conversation.unseen += (what,)


def add_unknown(conversation: Conversation, kind: str) -> None:
    add_unseen(conversation, f"content of the unknown type {kind[:40]!r}")


def media(media_type: Any, data: Any, detail: str | None = None) -> Object:
    """A block for an attachment that is known by its media type."""
    kind = str(media_type).partition("/")[0]
    source = {"media_type": media_type, "data": data}
    return {"type": kind if kind in _MEDIA else "file", "source": source, "detail": detail}


def tool_call(id: Any, name: Any, arguments: Any) -> Object:
    function = {
        "name": text(name, "a tool call's name"),
        "arguments": "{}" if arguments is None else as_json(arguments),
    }
    return {"id": "" if id is None else str(id), "type": "function", "function": function}


def tool_result(conversation: Conversation, id: Any, content: Any) -> Message:
    """A tool's message. Its content may be blocks, or data that was logged before it became JSON."""
    message = {"role": "tool", "content": flattened(conversation, content)}
    if id is not None:
        message["tool_call_id"] = str(id)
    return message


def flattened(conversation: Conversation, content: Any) -> str:
    if content is None:
        return ""
    if not (isinstance(content, list) and any(map(_is_plain, content))):
        return as_json(content)
    pieces = (_text_of(conversation, block) if _is_plain(block) else as_json(block) for block in content)
    return "\n".join(filter(None, pieces))


def think(message: Message, thought: str) -> None:
    if thought:
        earlier = message.get("reasoning_content")
        message["reasoning_content"] = f"{earlier}\n{thought}" if earlier else thought


def _fill(conversation: Conversation, message: Message, blocks: list[Any]) -> list[tuple[int, int]]:
    """Put blocks into a message, and return where the retrieved documents are."""
    pieces, spans, length = [], [], 0
    # Results come first, as they are messages before this one.
    for kind, block in sorted(
        ((_type_of(each), each) for each in blocks), key=lambda it: it[0] not in _RESULTS
    ):
        if kind in _CALLS:
            made = tool_call(block.get("id"), block.get("name"), block.get("input"))
            message.setdefault("tool_calls", []).append(made)
        elif kind in _RESULTS and message["role"] == "user":
            conversation.messages.append(
                tool_result(conversation, block.get("tool_use_id"), block.get("content"))
            )
        elif kind == "thinking":
            think(message, flattened(conversation, block.get("thinking")))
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
    return text(
        block.get("type") or ("text" if "text" in block else next(iter(block), None)),
        "a content block's type",
    )


def _is_plain(block: Any) -> bool:
    """Whether an item is a block of text or an attachment, and not a tool's data that has a `type` too."""
    kind = block.get("type") if isinstance(block, dict) else None
    return isinstance(kind, str) and (
        (kind in _TEXTS and "text" in block)
        or (kind in _MEDIA and not _PAYLOADS.isdisjoint(block))
        or (kind == "tool_reference" and "tool_name" in block)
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
    if kind in _MEDIA:
        _attach(conversation, _MEDIA[kind], block)
    elif kind == "redacted_thinking":
        add_unseen(conversation, HIDDEN_REASONING)
    elif kind.endswith("tool_result") or kind in ("tool_reference", "tool_addition"):
        add_unseen(conversation, BUILT_IN_TOOLS)
    else:
        add_unknown(conversation, kind)
    return ""


def _attach(
    conversation: Conversation, kind: Literal["image", "audio", "video", "file"], block: Object
) -> None:
    held = inner(block, "source") or (
        block[block["type"]] if isinstance(block.get(block["type"]), dict) else block
    )
    data = label(first(held, "data", "file_data", "base64"))
    media_type = label(first(held, "media_type", "mime_type"))
    address = data or label(first(held, "url", "image_url")) or ""
    if address.startswith("data:"):
        head, _, data = address.partition(",")
        media_type, data = head[5:].partition(";")[0], data if head.endswith(";base64") else None
    elif kind == "audio" and (encoding := label(held.get("format"))):
        media_type = f"audio/{encoding}"
    detail = label(held.get("detail") or block.get("detail"))
    conversation.attachments += (
        Attachment(kind, len(conversation.messages), data, media_type, None if detail == "auto" else detail),
    )


def _document(conversation: Conversation, block: Object) -> str:
    pieces = [block.get("title"), block.get("context")]
    if block["type"] == "search_result":
        pieces += [block.get("source"), block.get("content")]
    elif (source := mapping(block.get("source"), "a document's source")).get("type") in ("text", "content"):
        pieces.append(first(source, "data", "content"))
    else:
        _attach(conversation, "file", block)
    return "\n".join(flattened(conversation, piece) for piece in pieces if piece)
