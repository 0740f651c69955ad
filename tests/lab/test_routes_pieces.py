"""The columns of /pieces say what the library's objects say."""

import json
import random

import pytest
from fastapi.testclient import TestClient
from support.data import vocab_file

import piecework
from piecework.analysis.splits import align, split_text
from piecework.lab import limits
from piecework.lab.app import create_app
from piecework.lab.routes.pieces import ConversationPieces, TextPieces
from piecework.lab.settings import LabOptions

PARTS = ["the", " cat", " ", "  ", "\n", "Zorblat", "🦩", "漢字", "é", "12345", ".", "<|endoftext|>", "שלום"]


@pytest.fixture(scope="module")
def tokenizers():
    found = {name: piecework.load(name) for name in ("starter", "bytes", "byt5", "toy-bpe", "toy-words")}
    return found | {"acme/chat": piecework.load(vocab_file("SmolLM2-135M-Instruct/tokenizer.json").parent)}


@pytest.fixture(scope="module")
def client(tokenizers):
    with TestClient(create_app(LabOptions(tokenizers)), base_url="http://127.0.0.1/api/v1") as opened:
        yield opened


def pieces(client, text, *names, **options):
    body = json.dumps({"text": text, "tokenizers": names, **options})
    answer = client.post("/pieces", content=body, headers={"Content-Type": "application/json"}).json()
    assert TextPieces.model_validate(answer).model_dump() == answer
    return answer


def test_columns_match_the_library(client, tokenizers):
    chance = random.Random(7)
    for _ in range(80):
        text = "".join(chance.choices(PARTS, k=chance.randrange(9)))
        names = chance.sample(["starter", "bytes", "acme/chat", "toy-bpe"], chance.randint(1, 4))
        answer = pieces(client, text, *names)
        splits = [split_text(tokenizers[name], text) for name in names]
        for got, split in zip(answer["splits"], splits, strict=True):
            table = got["tokens"]
            rows = map(table["id"].index, got["ids"])
            found = [(table["id"][at], table["token"][at], bytes.fromhex(table["hex"][at])) for at in rows]
            assert found == [piece[:3] for piece in split.pieces]
            assert list(zip(got["starts"], got["ends"], strict=True)) == [each[3:] for each in split.pieces]
            assert got["count"] - len(got["joined"]) == len(split.groups)
            assert sum(got["lengths"]) == got["count"]
            assert got["round_trip"]["lossless"] == split.lossless


def test_disagreements_are_the_columns_that_differ(client, tokenizers):
    chance = random.Random(7)
    for _ in range(60):
        text = "".join(chance.choices(PARTS, k=chance.randint(1, 8)))
        names = chance.sample(["starter", "bytes", "acme/chat"], chance.randint(1, 3))
        expected = [
            (column[0][0].start, column[0][-1].end)
            for column in align([split_text(tokenizers[name], text).groups for name in names])
            if len({tuple((group.end, len(group.ids)) for group in groups) for groups in column}) > 1
        ]
        found = pieces(client, text, *names)["disagreements"]
        assert list(zip(found["starts"], found["ends"], strict=True)) == expected


def test_counters_kinds_and_framing(client):
    answer = pieces(client, "a é\n", "bytes", "byt5", add_special=True)
    assert [answer[key] for key in ("characters", "words", "bytes", "non_space")] == [4, 2, 5, 2]
    plain, framed = answer["splits"]
    assert (plain["characters_per_token"], plain["lengths"], plain["joined"]) == (0.4, [2, 3], [3])
    assert framed["tokens"]["kind"] == ["special", "normal", "normal", "normal", "partial", "partial"]
    assert framed["round_trip"]["lossless"]
    assert answer["disagreements"] == {"starts": [], "ends": []}


def test_a_lone_surrogate_counts_as_the_replacement_character(client):
    assert pieces(client, "a\ud83d", "toy-words", "bytes") == pieces(client, "a\ufffd", "toy-words", "bytes")


@pytest.mark.parametrize(("before", "after"), [(0, 0), (500, 0), (500, 500)])
def test_a_loss_is_found_anywhere(client, before, after):
    text = "the " * before + "Zorblat" + " the" * after
    (split,) = pieces(client, text, "toy-words")["splits"]
    (loss,) = split["round_trip"]["losses"]
    assert (text[loss["start"] : loss["end"]], loss["after"], loss["stage"]) == ("Zorblat", "<UNK>", "model")
    assert (split["round_trip"]["lossless"], split["round_trip"]["complete"]) == (False, not after)
    assert (split["tokens"]["kind"][0], split["lengths"][7]) == ("unknown", 1)


def test_chat_uses_the_own_template_or_a_labelled_generic_one(client, tokenizers):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say <|im_end|>"}]
    answer = client.post("/pieces/chat", json={"messages": messages, "tokenizers": ["acme/chat", "bytes"]})
    own, generic = ConversationPieces.model_validate(answer.json()).splits
    assert (own.template, own.note, own.ids) == ("own", None, tokenizers["acme/chat"].encode_chat(messages))
    assert (generic.template, generic.text) == ("generic", own.text)
    assert "generic" in generic.note
    assert (generic.ids.count(256), generic.ids.count(257)) == (3, 2)
    for split in (own, generic):
        content = sorted(set(range(split.count)) - set(split.framing))
        assert "".join(split.text[split.starts[at] : split.ends[at]] for at in content) == (
            "Be brief.Say <|im_end|>"
        )


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({"text": "abcd", "tokenizers": ["bytes"] * 5}, 422, "at most 4"),
        ({"text": "abcd", "tokenizers": []}, 422, "tokenizers"),
        ({"text": 1, "tokenizers": ["bytes"]}, 422, "text"),
        ({"text": "a", "tokenizers": ["\ud800"]}, 422, "tokenizers"),
        ({"text": "a" * (limits.TEXT_CHARACTERS + 1), "tokenizers": ["bytes"]}, 413, "2,000,000"),
        ({"messages": [{"role": "user", "content": "a" * 100_001}], "tokenizers": ["bytes"]}, 413, "100,000"),
    ],
)
def test_refusals(client, body, status, said):
    path = "/pieces/chat" if "messages" in body else "/pieces"
    answer = client.post(path, content=json.dumps(body), headers={"Content-Type": "application/json"})
    assert answer.status_code == status
    assert said in answer.json()["detail"]
