"""Tell a record's shape, unwrap its request, reply and usage, and settle what is billed."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from piecework.corpus import fields
from piecework.corpus.logs.messages import (
    STORED,
    add_choices,
    add_items,
    add_message,
    add_tools,
    add_turns,
    add_unseen,
    say,
)
from piecework.corpus.logs.model import Conversation, Usage
from piecework.corpus.logs.values import Failed, Malformed, Object, count, first, mapping, unpacked, wrong

ACCEPTED = (
    "OpenAI chat or Anthropic (messages), OpenAI Responses (input), a batch line (body, params or result), "
    "ShareGPT (conversations), prompt and completion, any of them as request and response, "
    "a list of messages, or a document (text)"
)
_TURNS = ("messages", "conversations", "conversation")
_FAILURES = ("errored", "canceled", "expired")
"""The types of result in Anthropic's batches, besides "succeeded"."""
_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
_TIMES = ("timestamp", "created_at", "created", "time")
_TOTALS = ("prompt_tokens", "input_tokens", "completion_tokens", "output_tokens")
_FORMS = ("response_format", "text")
_KEYS = frozenset({*_LIMITS, *_TIMES, *_TOTALS, *_FORMS, "usage"})


def is_message(record: Any) -> bool:
    """Whether a record is one turn of a conversation that spans records."""
    return (
        isinstance(record, dict)
        and (
            (record.get("role") is not None and ("content" in record or "tool_calls" in record))
            or (record.get("from") is not None and "value" in record)
        )
        and first(record, "usage", "stop_reason", *_TURNS) is None
    )


def document(text: str, name: str = "", line: int | None = None) -> Conversation:
    return Conversation("document", [{"role": "user", "content": text}], [1], name=name, line=line)


def conversation_of(record: Any) -> Conversation:
    if isinstance(record, str):
        return document(record)
    if isinstance(record, list):
        record = {"messages": record}
    if not isinstance(record, dict):
        raise wrong("the record", record, "an object")
    conversation = Conversation(batch=record.get("custom_id") is not None)
    request = _request_in(record)
    asked = _add_request(conversation, request)
    turn = len(conversation.messages)
    _add_metadata(conversation, record)
    if request is not record:
        _add_metadata(conversation, request)
    if not (asked or conversation.usage or record.get("role")):
        for name in fields.USUAL_NAMES:
            if isinstance(text := record.get(name), str):
                return document(text)
    try:
        answered = _add_reply(conversation, record)
    except Failed:
        if not asked:
            raise
        answered = True
    if not asked:
        if not (conversation.usage or (answered and not isinstance(_response_in(record), str))):
            keys = fields.listing((str(key),) for key in record) if record else "none"
            raise Malformed(f"the record has no known shape (its keys: {keys})")
        conversation.kind, conversation.turns = "response", [0]
    elif turn > 1 and conversation.messages[turn:] == conversation.messages[turn - 1 : turn]:
        conversation.messages.pop()  # The log had put the reply into the history too.
        conversation.turns = [turn - 1]
    elif answered or conversation.batch:
        conversation.turns = [turn]
    else:
        conversation.turns = _turns_of(conversation)
    return conversation


def _turns_of(conversation: Conversation) -> list[int]:
    messages = conversation.messages
    if messages[-1]["role"] != "assistant":
        return [len(messages)]
    # A greeting that opens the conversation answers no request.
    turns = [turn for turn, message in enumerate(messages) if turn and message["role"] == "assistant"]
    if not turns:
        conversation.kind = "response"
    return turns or [0]


def _request_in(record: Object) -> Object:
    if (request := record.get("request")) is not None:
        request = unpacked(request)
        if isinstance(request, dict):
            return _request_in(request)
        return {"prompt" if isinstance(request, str) else "messages": request}
    if record.get("messages") is not None:
        return record
    body = first(record, "body", "params")
    if body is not None and first(record, *_TURNS, "input", "prompt") is None:
        body = unpacked(body)
        if isinstance(body, dict) and first(body, *_TURNS, "input", "prompt") is not None:
            return body
    return record


def _add_request(conversation: Conversation, request: Object) -> bool:
    turns, prompt = request.get("messages"), request.get("prompt")
    if turns is None:
        turns = request.get("conversations")
    if turns is None and isinstance(listed := unpacked(request.get("conversation")), list):
        turns = listed
    if turns is None and isinstance(prompt, list):
        turns = prompt
    if (turns is not None or isinstance(prompt, str)) and (system := request.get("system")):
        say(conversation, "system", system)
    if turns is not None:
        add_turns(conversation, turns)
    elif isinstance(prompt, str):
        conversation.kind = "chat" if conversation.messages else "completion"
        say(conversation, "user", prompt)
    elif request.get("input") is not None:
        if isinstance(instruction := request.get("instruction"), str):  # Alpaca's name for the task
            say(conversation, "user", [instruction, request["input"]])
        elif isinstance(request["input"], str) and "embed" in str(request.get("model")):
            conversation.kind = "document"
            say(conversation, "user", request["input"])
        else:
            _add_responses_request(conversation, request)
    elif isinstance(instruction := request.get("instruction"), str):
        say(conversation, "user", instruction)
    else:
        return False
    if not conversation.messages:
        raise Malformed("the request has no messages")
    if defined := request.get("tools") or request.get("functions"):
        add_tools(conversation, defined)
    return True


def _add_responses_request(conversation: Conversation, request: Object) -> None:
    instructions = request.get("instructions")
    if isinstance(instructions, list):
        add_items(conversation, instructions, "'instructions'")
    elif instructions:
        say(conversation, "system", instructions)
    if isinstance(input := request.get("input"), str):
        say(conversation, "user", input)
    elif input is not None:
        add_items(conversation, input, "'input'")
    if first(request, "previous_response_id", "conversation", "prompt"):
        add_unseen(conversation, STORED)


def _response_in(record: Object) -> Any:
    """The response that a record holds under a key, or None."""
    response = first(record, "response", "completion", "output")
    if response is None and record.get("custom_id") is not None:
        return record.get("result")
    return response


def _add_reply(conversation: Conversation, record: Object) -> bool:
    """Append the output, if there is one, and return whether the record shows a response."""
    if (response := _response_in(record)) is not None:
        _add_response(conversation, response)
        return True
    if record.get("error") and conversation.batch:
        raise Failed
    if record.get("choices") is None and record.get("role") != "assistant":
        return False
    return _add_output(conversation, record)


def _add_response(conversation: Conversation, response: Any) -> None:
    if isinstance(response, str) and (envelope := _envelope_in(response)):
        response = envelope
    if isinstance(response, str):
        say(conversation, "assistant", response)
        return
    if isinstance(response, list):
        add_items(conversation, response, "the output")
        return
    response = mapping(response, "the response")
    if response.get("type") == "succeeded":
        response = mapping(response.get("message"), "the result's message")
    elif response.get("type") in _FAILURES or str(response.get("status_code")).startswith(("4", "5")):
        raise Failed
    elif response.get("body") is not None:
        response = mapping(response["body"], "the response's body")
    _add_metadata(conversation, response)
    if response.get("error") and conversation.usage is None:
        raise Failed
    if not _add_output(conversation, response) and response and conversation.usage is None:
        keys = fields.listing((str(key),) for key in response)
        raise Malformed(f"the response has no output or usage (its keys: {keys})")


def _add_output(conversation: Conversation, response: Object) -> bool:
    if (choices := response.get("choices")) is not None:
        add_choices(conversation, choices)
    elif (output := first(response, "output", "output_text", "completion")) is not None:
        _add_response(conversation, output)
    elif isinstance(message := response.get("message"), dict):
        add_message(conversation, {**message, "role": "assistant"})
    elif first(response, "content", "tool_calls") is not None:
        add_message(conversation, {**response, "role": "assistant"})
    elif isinstance(text := response.get("text"), str):
        say(conversation, "assistant", text)
    else:
        return False
    return True


def _envelope_in(text: str) -> Object | None:
    """A provider's response that was logged as a string. Any other JSON is what the model wrote."""
    if not any(key in text for key in ("choices", "usage", "assistant", "error")):
        return None
    value = unpacked(text)
    if not isinstance(value, dict):
        return None
    choices, usage = value.get("choices"), value.get("usage")
    is_envelope = (
        (isinstance(choices, list) and any(_is_choice(choice) for choice in choices))
        or (isinstance(usage, dict) and first(usage, "input_tokens", "prompt_tokens") is not None)
        or ("status_code" in value and "body" in value)
        or value.get("role") == "assistant"
        or value.get("object") == "response"
        or value.get("type") in ("succeeded", *_FAILURES)
    )
    return value if is_envelope else None


def _is_choice(choice: Any) -> bool:
    return isinstance(choice, dict) and ("message" in choice or "finish_reason" in choice)


def _add_metadata(conversation: Conversation, record: Object) -> None:
    """Take what a wrapper, a request or a response states. The first time holds, and the last of all else."""
    if isinstance(model := record.get("model"), str) and model:
        conversation.model = model
    for key in record:
        if key not in _KEYS or (value := record[key]) is None:
            continue
        if key in _LIMITS:
            if value not in (-1, "-1"):  # Local servers take -1 for no limit.
                conversation.max_tokens = count(value, key)
        elif key in _TIMES:
            conversation.timestamp = conversation.timestamp or _moment(value)
        elif key in _FORMS:
            _add_form(conversation, value)
        else:
            logged = record if record.get("usage") is None else mapping(record["usage"], "'usage'")
            conversation.usage = _usage(logged) or conversation.usage
            conversation.batch |= logged.get("service_tier") == "batch"


def _add_form(conversation: Conversation, form: Any) -> None:
    if isinstance(form, dict):
        form = form.get("format") or form
        if isinstance(form, dict) and form.get("type") == "json_schema":
            add_unseen(conversation, "a schema for the response")


def _usage(logged: Object) -> Usage | None:
    input = count(first(logged, "prompt_tokens", "input_tokens"), "input tokens")
    output = count(first(logged, "completion_tokens", "output_tokens"), "output tokens")
    if input is None and output is None:
        return None
    taken = mapping(first(logged, "prompt_tokens_details", "input_tokens_details") or logged, "usage details")
    made = mapping(
        first(logged, "completion_tokens_details", "output_tokens_details") or logged, "usage details"
    )
    cached = count(first(taken, "cached_tokens", "prompt_cache_hit_tokens"), "cached_tokens") or 0
    written = count(taken.get("cache_write_tokens"), "cache_write_tokens") or 0
    reasoning = count(first(made, "reasoning_tokens", "thinking_tokens"), "reasoning_tokens") or 0
    read = count(logged.get("cache_read_input_tokens"), "cache_read_input_tokens") or 0
    created = count(logged.get("cache_creation_input_tokens"), "cache_creation_input_tokens") or 0
    # Anthropic's `input_tokens` leaves these two out. A proxy's `prompt_tokens` beside them does not.
    if input is not None and logged.get("prompt_tokens") is None:
        input += read + created
    cached, written = read or cached, created or written
    if cached + written > (input or 0):
        raise Malformed(f"the usage has {cached + written} cached tokens in an input of {input or 0}")
    # Some servers count reasoning beside the completion, which their total shows.
    if reasoning and output is not None:
        total = count(logged.get("total_tokens"), "total_tokens")
        if reasoning > output or total == (input or 0) + output + reasoning:
            output += reasoning
    return Usage(input, output, cached, written, reasoning)


def _moment(value: Any) -> datetime | None:
    """From ISO 8601, or seconds or milliseconds since 1970. No count rests on it, so others are None."""
    try:
        if isinstance(value, str):
            value = float(value) if value.replace(".", "", 1).isdigit() else datetime.fromisoformat(value)
        if isinstance(value, datetime):
            return value if value.tzinfo else value.replace(tzinfo=UTC)
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC) if value > 1e8 else None
    except (ValueError, TypeError, OverflowError, OSError):
        return None
