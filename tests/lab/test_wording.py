"""Advice on the page names the page's fields, and never a flag."""

import json
import re
from base64 import b64encode

import pytest
from fastapi.testclient import TestClient

from piecework.lab import errors, outline, wording
from piecework.lab.app import create_app

LONG = '{"prompt": "too long for it"}\n' * 7
UNPRICED = [{"name": "bytes", "context": 2}, {"name": "starter"}, {"name": "toy-bpe", "price_in": "1"}]
BAD_LOGS = [
    '{"a": 1}',
    '[{"prompt": "a"},\n{"prompt" 1}]',
    '{"prompt": "a"}\n{"prompt": "b"}\n{"prompt',
    '{"prompt": "a"}\n{"prompt": "\ud83d"}',
    '{"prompt": ' + "[" * 5000 + "]" * 5000 + "}",
    "\0\0\0\1",
]


def requests():
    def budget(text, *models):
        return "/budget", {"text": text, "kind": "log", "models": models}

    yield budget(LONG, *UNPRICED)
    yield budget(json.dumps({"prompt": json.dumps({"a": [1, 2, 3]}, indent=8)}), {"name": "bytes"})
    yield budget(LONG, {"name": "gpt-4oo"})
    yield from (budget(log, {"name": "bytes"}) for log in BAD_LOGS)
    yield "/languages", {"tokenizers": ["bytes"]}
    yield "/tradeoff", {"corpus": "world", "width": 16384, "layers": 128, "context": 10**6}
    yield "/tokenizers/upload", b"".join(b"%s %d\n" % (b64encode(bytes([n])), n) for n in range(256))
    yield "/tokenizers/upload", b"[UNK]\n[CLS]\n[SEP]\n1\n##2\n"


@pytest.fixture(scope="module")
def said():
    """What the library said, and what the page was sent."""
    client, heard = TestClient(create_app(), base_url="http://127.0.0.1/api/v1"), []
    with pytest.MonkeyPatch.context() as patch:
        for module in (errors, outline):
            patch.setattr(
                module, "for_the_page", lambda text: heard.append(text) or wording.for_the_page(text)
            )
        sent = [
            client.post(
                path,
                content=body if isinstance(body, bytes) else json.dumps(body),
                headers={"Content-Type": "application/json"},
            ).text
            for path, body in requests()
        ]
    return "\n".join(heard), "\n".join(sent)


def test_no_answer_names_a_flag(said):
    assert re.findall(r".{0,80}(?:--\w+|-m ).{0,40}", said[1]) == []


def test_the_library_still_says_each_phrase(said):
    assert [phrase for phrase in wording.PHRASES if phrase not in said[0]] == []
