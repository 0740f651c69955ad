"""Tell a record's shape, hand its request and reply to their API's reader, and settle what is billed."""

from __future__ import annotations

from typing import Any

from piecework.corpus import fields
from piecework.corpus.logs import batches, exports, streams
from piecework.corpus.logs.apis import anthropic, bedrock, gemini, openai
from piecework.corpus.logs.messages import HIDDEN_REASONING, add_message, is_assistant, say
from piecework.corpus.logs.metadata import add_metadata, has_usage
from piecework.corpus.logs.model import Conversation
from piecework.corpus.logs.usage import counts_in
from piecework.corpus.logs.values import (
    FAILED,
    BadCount,
    Malformed,
    Object,
    Unbilled,
    as_json,
    first,
    inner,
    is_error,
    label,
    mapping,
    moment,
    unpacked,
    wrong,
)

ACCEPTED = (
    "a request or a response of OpenAI, Anthropic, Gemini or Bedrock, both as request and response, "
    "a batch line, an export of Langfuse, LangSmith, Helicone, LiteLLM or OpenTelemetry, a model with its "
    "token counts, ShareGPT (conversations), prompt and completion, a list of messages, or a document (text)"
)
_TURNS = ("messages", "conversations", "conversation")
_INPUTS = (*_TURNS, "input", "prompt", "contents", "inputText")
_FAILURES = ("errored", "canceled", "expired")
"""The types of result in Anthropic's batches, besides "succeeded"."""
_SETTINGS = frozenset(
    {
        "temperature",
        "top_p",
        "stream",
        "tool_choice",
        "response_format",
        "reasoning_effort",
        "inferenceConfig",
        "generationConfig",
    }
)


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


def is_billed_reply(record: Any) -> bool:
    """Whether a record is the assistant's message with its usage, and holds no request."""
    return (
        isinstance(record, dict)
        and is_assistant(record)
        and has_usage(record)
        and first(record, "request", *_INPUTS) is None
    )


def document(text: str, name: str = "", line: int | None = None) -> Conversation:
    return Conversation("document", [{"role": "user", "content": text}], [1], name=name, line=line)


def conversation_of(record: Any) -> Conversation:
    """Raises `Unbilled` for a record that is no billed call, and `Malformed` for one that cannot be read."""
    if isinstance(record, str):
        reply = streams.whole(record)
        return document(record) if reply is record else _plain({"response": reply})
    if isinstance(record, list):
        reply = streams.whole(record)
        record = {"messages": record} if reply is record else {"response": reply}
    if not isinstance(record, dict):
        raise wrong("the record", record, "an object")
    call = exports.call_in(record)
    conversation = _plain(record) if call is None else _exported(call)
    conversation.fields = record
    if (usage := conversation.usage) and usage.output is None and "embed" in (conversation.model or ""):
        conversation.usage = usage._replace(output=0)
    return conversation


def _plain(record: Object) -> Conversation:
    conversation = Conversation(batch=batches.is_line(record))
    request = _request_in(record)
    add_metadata(conversation, record)
    if request is not record:
        add_metadata(conversation, request)
    asked = _add_request(conversation, request, record)
    turn = len(conversation.messages)
    if not asked and first(record, "response", "result", "output", "choices", "candidates") is None:
        conversation.usage = conversation.usage or counts_in(record)
        if not (conversation.usage or record.get("role")):
            for name in fields.USUAL_NAMES:
                if isinstance(text := record.get(name), str):
                    return document(text)
    response = first(record, "response", "completion", "output")
    if response is None and conversation.batch:
        response = record.get("result")
    if asked or conversation.batch or conversation.model or response is not None or inner(record, "error"):
        _check_outcome(conversation, record, answered=bool(response))
    is_reply = first(record, "choices", "candidates") is not None or is_assistant(record)
    if (response is None and is_reply) or (record.get("object") == "response" and not asked):
        response = record
    if response is not None:
        _add_reply(conversation, response)
    if not asked:
        if not conversation.usage and (response is None or isinstance(response, str)):
            keys = fields.listing((str(key),) for key in record) if record else "none"
            raise Malformed(f"the record has no known shape (its keys: {keys})")
        conversation.kind, conversation.turns = "response", [0]
    elif response is not None or conversation.batch:
        _settle_turn(conversation, turn)
    else:
        # A data set of chats, as ShareGPT's is, may name the model that wrote them.
        names_model = conversation.model and first(record, *_TURNS[1:]) is None
        has_settings = conversation.max_tokens or not _SETTINGS.isdisjoint(request)
        is_request = request is not record or names_model or has_settings
        turns = _turns_of(conversation)
        conversation.turns = turns[-1:] if is_request or conversation.usage else turns
    return conversation


def _exported(call: exports.Call) -> Conversation:
    """A tool may have cut, masked or reshaped the bodies. That does not make the call any less billed."""

    def blank() -> Conversation:
        conversation = Conversation(timestamp=moment(call.time), user=label(call.user))
        conversation.response_id = label(call.response_id)
        conversation.span, conversation.parent = label(call.span), label(call.parent)
        add_metadata(
            conversation, {"provider": call.provider, "model": call.model, "service_tier": call.tier}
        )
        return conversation

    conversation, asked = blank(), False
    try:
        request = _request_in({"request": call.request or {}})
        add_metadata(conversation, {**request, "model": conversation.model or request.get("model")})
        asked = _add_request(conversation, request, {})
    except Malformed:
        conversation = blank()
    turn = len(conversation.messages)
    if call.response:
        try:
            _add_reply(conversation, call.response)
        except BadCount:
            raise
        except Unbilled:
            if not (call.usage and call.usage.output):
                raise
        except Malformed:
            del conversation.messages[turn:]
            say(conversation, "assistant", as_json(call.response))
    if call.usage and not _was_charged(conversation):
        conversation.usage = call.usage
    if call.failed and not (conversation.usage and conversation.usage.output):
        raise Unbilled(FAILED)
    if asked:
        _settle_turn(conversation, turn)
    else:
        conversation.kind, conversation.turns = "response", [0]
    return conversation


def _check_outcome(conversation: Conversation, record: Object, *, answered: bool = False) -> None:
    """A request that was turned away is not billed. One that failed midway is billed for its usage."""
    status = first(record, "status_code", "statusCode", "http_status", "status")
    error = None if answered else record.get("error")
    if status is None and error is None:
        return
    if is_error(status, status=True) and str(status)[0].isdigit():
        raise Unbilled(FAILED)
    if (is_error(status, status=True) or is_error(error)) and not _was_charged(conversation):
        raise Unbilled(FAILED)


def _was_charged(conversation: Conversation) -> bool:
    return conversation.usage is not None and bool(conversation.usage.input or conversation.usage.output)


def _settle_turn(conversation: Conversation, turn: int) -> None:
    if turn > 1 and conversation.messages[turn:] == conversation.messages[turn - 1 : turn]:
        conversation.messages.pop()  # The log had put the reply into the history too.
        turn -= 1
    conversation.turns = [turn]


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
    if body is not None and first(record, *_INPUTS) is None:
        body = unpacked(body)
        if isinstance(body, dict) and first(body, *_INPUTS) is not None:
            return body
    return record


def _add_request(conversation: Conversation, request: Object, record: Object) -> bool:
    """Hand the request to its API's reader, and return whether there is one."""
    prompt, input = first(request, "prompt", "inputText"), request.get("input")
    if request.get("messages") is not None:
        if bedrock.fits(request):
            bedrock.read_request(conversation, request)
        elif anthropic.fits(request, conversation.model):
            anthropic.read_request(conversation, request)
        else:
            openai.read_chat(conversation, request, request["messages"])
    elif request.get("contents") is not None:
        gemini.read_request(conversation, request)
    elif (turns := request.get("conversations")) is not None or isinstance(
        turns := unpacked(request.get("conversation")), list
    ):
        openai.read_chat(conversation, request, turns)
    elif isinstance(prompt, str) and (system := first(request, "system", "system_prompt", "systemPrompt")):
        openai.read_chat(conversation, {**request, "system": system}, [{"role": "user", "content": prompt}])
    elif isinstance(prompt, str) or openai.is_texts(prompt):
        conversation.kind = "completion"
        openai.read_texts(conversation, prompt)
    elif isinstance(prompt, list):
        openai.read_chat(conversation, request, prompt)
    elif isinstance(instruction := request.get("instruction"), str):  # Alpaca's name for the task
        say(conversation, "user", [instruction, input or ""])
    elif input is not None and (
        openai.is_texts(input) or "embed" in f"{conversation.model} {record.get('url')}"
    ):
        conversation.kind = "document"
        openai.read_texts(
            conversation,
            listed if openai.is_texts(listed := unpacked(input)) and request is record else input,
        )
    elif input is not None or (
        request is not record and first(request, "previous_response_id", "conversation", "prompt")
    ):
        openai.read_responses(conversation, request)
    else:
        return False
    if not conversation.messages:
        raise Malformed("the request has no messages")
    return True


def _add_reply(conversation: Conversation, response: Any) -> None:
    """The reply's own attachments and hidden reasoning are output, which only its usage tells of."""
    attachments, unseen = conversation.attachments, conversation.unseen
    _add_response(conversation, response)
    conversation.attachments = attachments
    if HIDDEN_REASONING in conversation.unseen[len(unseen) :]:
        conversation.unseen = tuple(what for what in conversation.unseen if what != HIDDEN_REASONING)


def _add_response(conversation: Conversation, response: Any) -> None:
    if not isinstance(response, dict):
        response = streams.whole(response)
    if isinstance(response, str):
        response = _envelope_in(response) or response
    if isinstance(response, str):
        say(conversation, "assistant", response)
        return
    if isinstance(response, list):
        openai.add_items(conversation, response, "the output")
        return
    response = mapping(response, "the response")
    if response.get("type") in _FAILURES:
        raise Unbilled(FAILED)
    add_metadata(conversation, response)
    _check_outcome(conversation, response)
    if response.get("type") == "succeeded":
        _add_response(conversation, mapping(response.get("message"), "the result's message"))
    elif response.get("body") is not None:
        _add_response(conversation, streams.whole(unpacked(response["body"])))
    else:
        has_output = _add_output(conversation, response)
        conversation.usage = conversation.usage or counts_in(response)
        if usage := conversation.usage:
            own = label(first(response, "responseId", "response_id", "id"))
            conversation.response_id = conversation.response_id or own
            if fees := openai.searches(response) or gemini.searches(response, conversation.model):
                conversation.usage = usage._replace(
                    details=tuple(sorted((fees | dict(usage.details)).items()))
                )
        if response and not (has_output or conversation.usage or "data" in response):
            keys = fields.listing((str(key),) for key in response)
            raise Malformed(f"the response has no output or usage (its keys: {keys})")


def _add_output(conversation: Conversation, response: Object) -> bool:
    if (choices := response.get("choices")) is not None:
        openai.add_choices(conversation, choices)
    elif response.get("candidates") is not None:
        gemini.read_reply(conversation, response)
    elif (output := first(response, "output", "output_text", "completion", "generation")) is not None:
        _add_response(conversation, output)
    elif isinstance(message := response.get("message"), dict):
        bedrock.read_message(conversation, {**message, "role": "assistant"})
    elif first(response, "content", "tool_calls") is not None:
        add_message(conversation, {**response, "role": "assistant"})
    elif isinstance(text := response.get("text"), str):
        say(conversation, "assistant", text)
    else:
        return False
    return True


def _envelope_in(text: str) -> Object | None:
    """A provider's response that was logged as a string. Any other JSON is what the model wrote."""
    if not any(
        key in text for key in ("choices", "usage", "assistant", "error", "candidates", "expired", "canceled")
    ):
        return None
    value = streams.whole(unpacked(text))
    if not isinstance(value, dict):
        return None
    choices, error = value.get("choices"), inner(value, "error")
    is_envelope = (
        (isinstance(choices, list) and any(_is_choice(choice) for choice in choices))
        or first(inner(value, "usage"), "input_tokens", "prompt_tokens", "inputTokens") is not None
        or first(value, "usageMetadata", "usage_metadata") is not None
        or ("status_code" in value and "body" in value)
        or ("message" in error and first(error, "type", "code") is not None)
        or value.get("role") == "assistant"
        or value.get("object") == "response"
        or value.get("type") in ("succeeded", *_FAILURES)
    )
    return value if is_envelope else None


def _is_choice(choice: Any) -> bool:
    return isinstance(choice, dict) and ("message" in choice or "finish_reason" in choice)
