"""Records of a corpus, and request logs in each provider's shape."""

import io
import json
import random
import zipfile
from typing import Any

from support import small
from support.pipelines import ITEMS

from fuzz.writers import cells_of

Record = dict[str, Any]


def random_text(rng: random.Random) -> str:
    return "some words " + small.random_text(rng, [*ITEMS, '"', "\\", ";", "café", "привет"], 8)


def random_documents(rng: random.Random) -> list[Record]:
    extra = rng.choice([{}, {"id": 7}, {"meta": {"text": "inner", "tags": ["a", 1.5e3, None, True]}}])
    return [json.loads(json.dumps(extra)) | {"text": random_text(rng)} for _ in range(rng.randint(1, 6))]


def random_log(rng: random.Random) -> list[Record]:
    make = rng.choice([_chat, _responses, _anthropic, _others])
    return json.loads(json.dumps([_wrapped(rng, *make(rng)) for _ in range(rng.randint(1, 3))]))


def workbook_of(rows: list[Record]) -> dict[str, str]:
    """The members of an xlsx file, as text."""
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(list(rows[0]))
    for row in map(cells_of, rows):
        book.active.append(
            [cell.replace("\x01", "") if isinstance(cell, str) else cell for cell in row.values()]
        )
    book.save(out := io.BytesIO())
    with zipfile.ZipFile(out) as archive:
        names = (name for name in archive.namelist() if "theme" not in name and "docProps" not in name)
        return {name: archive.read(name).decode() for name in names}


def _wrapped(rng: random.Random, request: Record, response: Record) -> Record:
    when = rng.choice([1772438400, 1772438400000.5, "2026-03-02T09:00:00+01:00"])
    request |= {"model": "gpt-4o"}
    return rng.choice(
        [
            request,
            {"request": request, "response": response, "timestamp": when, "conversation_id": "a"},
            {"request": json.dumps(request), "response": repr(response), "created": when},
            {"custom_id": "a", "body": request},
            {"requests": [{"custom_id": "a", "params": request}]},
            {"custom_id": "a", "response": {"status_code": 200, "body": response}, "error": None},
            {"custom_id": "a", "result": {"type": "succeeded", "message": response}},
        ]
    )


_SCHEMA = {"type": "object", "properties": {"at": {"type": "string", "enum": ["a"]}}, "required": ["at"]}
_FUNCTION = {"name": "sky", "description": "The weather.", "parameters": _SCHEMA}
_CALL = {"name": "sky", "arguments": '{"at": "Köln"}'}


def _chat(rng: random.Random) -> tuple[Record, Record]:
    parts = [
        {"type": "text", "text": random_text(rng)},
        {"type": "image_url", "image_url": {"url": "data:,"}},
    ]
    messages = [
        {"role": "system", "content": random_text(rng), "name": "a"},
        {"role": "user", "content": parts},
        {"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": _CALL}]},
        {"role": "tool", "content": "wet", "tool_call_id": "c"},
    ]
    request = {"messages": messages, "tools": [{"type": "function", "function": _FUNCTION}], "max_tokens": 9}
    request["response_format"] = {"type": "json_schema", "json_schema": {"name": "a", "schema": _SCHEMA}}
    usage = {"prompt_tokens": 90, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 60}}
    reply = {"role": "assistant", "content": "Yes.", "reasoning_content": "Hm."}
    return request, {"choices": [{rng.choice(["message", "delta"]): reply}] * 2, "usage": usage}


def _responses(rng: random.Random) -> tuple[Record, Record]:
    items = [
        {
            "role": "user",
            "content": [{"type": "input_text", "text": random_text(rng)}, {"type": "input_file"}],
        },
        {"type": "function_call", "call_id": "c", **_CALL},
        {"type": "function_call_output", "call_id": "c", "output": "wet"},
        {"type": "item_reference", "id": "a"},
    ]
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Yes."}]},
    ]
    usage = {"input_tokens": 90, "output_tokens": 20, "output_tokens_details": {"reasoning_tokens": 5}}
    request = {"instructions": "Be brief.", "input": items, "tools": [{"type": "function", **_FUNCTION}]}
    return request | {"max_output_tokens": 9}, {"object": "response", "output": output, "usage": usage}


def _anthropic(rng: random.Random) -> tuple[Record, Record]:
    blocks = [
        {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "wet"}]},
        {"type": "document", "title": "Sky", "source": {"type": "text", "data": random_text(rng)}},
        {"type": "search_result", "title": "Sky", "content": [{"type": "text", "text": "Rain."}]},
    ]
    messages = [
        {"role": "user", "content": random_text(rng)},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "sky", "input": {"at": 1}}],
        },
        {"role": "user", "content": blocks},
    ]
    request = {"system": [{"type": "text", "text": "Be brief."}], "messages": messages}
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Yes."}]
    usage = {"input_tokens": 10, "output_tokens": 20, "cache_creation_input_tokens": 30}
    response = {"type": "message", "role": "assistant", "content": content, "usage": usage}
    return request | {"tools": [{"name": "sky", "input_schema": _SCHEMA}]}, response


def _others(rng: random.Random) -> tuple[Record, Record]:
    shapes = [
        {"conversations": [{"from": "human", "value": random_text(rng)}, {"from": "gpt", "value": "Yes."}]},
        {"prompt": random_text(rng), "completion": "Yes."},
        {"instruction": random_text(rng), "input": "", "output": "Yes."},
        {"role": "user", "content": random_text(rng), "session_id": 1},
    ]
    return rng.choice(shapes), {"choices": [{"text": "Yes."}], "usage": {"total_tokens": "1,000"}}
