"""Chat records become the template's IDs, with the loss mask beside them."""

import csv
import gzip
import io
import json
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.feather
import pyarrow.parquet
import pytest
from support.chats import write_model
from support.shards import CHAT_TEMPLATE, contents

import piecework
from piecework import PieceworkError
from piecework.shards.journal import Run
from piecework.spec.alphabet import unspell

GHOST = b'{"messages": [{"role": "ghost", "content": "boo"}]}\n'


def rows(split):
    return [(split[at].tolist(), split.loss_mask(at).tolist()) for at in range(len(split))]


def expected(model, chats):
    batches = (model.encode_chat_batch([chat]) for chat in chats)
    return [(batch.ids.tolist(), batch.loss_mask.tolist()) for batch in batches]


def test_the_mask_picks_out_the_replies(tokenize, chat_model, chats):
    shards = tokenize("out", "chats.jsonl", chat_model)
    assert (shards.has_loss_mask, shards.eod_id, len(shards.train)) == (True, None, 50)
    assert "".join(map(chat_model.id_to_token, shards.train[1])).startswith('<s>glad[{"name"')
    for at, chat in enumerate(chats):
        tokens = map(chat_model.id_to_token, shards.train[at][shards.train.loss_mask(at)])
        *written, rest = [unspell(part).decode() for part in "".join(tokens).split("<|stop|>")]
        # The header's newline may share a token with the reply's first.
        replies = [message["content"].lstrip("\n") for message in chat["messages"][1::2]]
        assert ([reply.lstrip("\n") for reply in written], rest) == (replies, "")


@pytest.mark.parametrize("format", ["npy", "nanogpt", "megatron"])
def test_every_layout_splits_and_checks_its_masks(tokenize, chat_model, chats, format):
    shards = tokenize("out", "chats.jsonl", chat_model, format=format, val_fraction=0.2, eod="</s>")
    found = []
    for shard in (*shards.train.shards, *shards.val.shards):
        ends = np.flatnonzero(shard.ids == shards.eod_id)[:-1] + 1
        pairs = zip(np.split(shard.ids, ends), np.split(shard.loss_mask, ends), strict=True)
        found += [(ids.tolist(), mask.tolist()) for ids, mask in pairs]
    assert sorted(found) == sorted(
        ([*ids, shards.eod_id], [*mask, 0]) for ids, mask in expected(chat_model, chats)
    )
    shards.verify()
    path = next(Path("out").glob("val*.mask*"))
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    with pytest.raises(PieceworkError, match="checksum"):
        shards.verify()


@pytest.mark.parametrize("name", ["a.json", "a.csv", "a.xlsx", "a.parquet", "a.arrow", "a.jsonl.gz", "-"])
def test_any_format_gives_the_same(tokenize, chat_model, chats, name, monkeypatch):
    keys, lines = list(chats[1]), Path("chats.jsonl").read_bytes()
    cells = [keys, *([json.dumps(chat[key]) if key in chat else "" for key in keys] for chat in chats)]
    Path("a.json").write_text(json.dumps(chats, indent=1))
    Path("a.jsonl.gz").write_bytes(gzip.compress(lines))
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows(cells)
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    book.save("a.xlsx")
    table = pyarrow.table({key: [chat.get(key) for chat in chats] for key in keys})
    pyarrow.parquet.write_table(table, "a.parquet", row_group_size=10)
    pyarrow.feather.write_feather(table, "a.arrow")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    shards = tokenize("out", name, chat_model, shard_size=1000)
    assert (rows(shards.train), shards.eod_id) == (expected(chat_model, chats), None)


def test_sharegpt_under_any_field(tokenize, chat_model):
    said = {
        "human": "Rain?",
        "function_call": '{"name": "sky", "arguments": {}}',
        "observation": "12",
        "gpt": "No",
    }
    turns = [{"from": speaker, "value": value} for speaker, value in said.items()]
    Path("a.json").write_text(json.dumps([{"system": "Hi", "conversations": turns, "chosen": turns[:1]}]))
    for field, roles in (
        (None, "system Hi user Rain? assistant sky tool 12 assistant No"),
        ("chosen", "system Hi user Rain?"),
    ):
        ids = tokenize(f"out-{field}", "a.json", chat_model, field=field).train[0]
        tokens = "".join(map(chat_model.id_to_token, ids[1:]))
        assert (
            tokens.replace("<|go|>", "").replace("<|stop|>", " ").replace("Ċ", " ").split() == roles.split()
        )


@pytest.mark.parametrize(
    "line",
    [
        GHOST,
        b'{"messages": [{"role": "user", "content": "\\ud83d"}]}',
        b'{"messages": 3}\n',
        b"{}\n",
        b'{"conversations": [{"from": "x"}]}\n',
    ],
)
def test_a_refused_chat_is_a_bad_record(tokenize, chat_model, chats, line):
    Path("bad.jsonl").write_bytes(Path("chats.jsonl").read_bytes() + line)
    with pytest.raises(PieceworkError, match=r"^bad\.jsonl, line 51: "):
        tokenize("out", "bad.jsonl", chat_model)
    shards = tokenize("out", "bad.jsonl", chat_model, skip_bad=True)
    assert (rows(shards.train), shards.bad_records) == (expected(chat_model, chats), 1)


def test_a_run_resumes_inside_a_file_that_lost_a_mask(tokenize, chat_model, chats, monkeypatch):
    lines = Path("chats.jsonl").read_bytes()
    Path("a.jsonl.gz").write_bytes(gzip.compress(GHOST + lines * 6))
    tokenize("clean", "a.jsonl.gz", chat_model, skip_bad=True, threads=1)
    record = Run.record

    def until_full(run, attempt, step):
        if step.number == 2:
            raise OSError("the disk is full")
        record(run, attempt, step)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "record", until_full)
        with pytest.raises(PieceworkError, match="the disk is full"):
            tokenize("out", "a.jsonl.gz", chat_model, skip_bad=True)
    Path("out/train-00000-0001.mask.npy").unlink()
    tokenize("out", "a.jsonl.gz", chat_model, skip_bad=True)
    assert contents(Path("out")) == contents(Path("clean"))


def test_what_cannot_be_done_is_refused(tokenize, tok, chat_model, chats):
    tokenize("done", "chats.jsonl", chat_model)
    other = piecework.load(write_model(Path("other"), chat_template=CHAT_TEMPLATE + "!"))
    for problem, call in {
        "has no chat template": lambda: tokenize("out", "chats.jsonl", tok, skip_bad=True),
        "supplies all framing": lambda: tokenize("out", "chats.jsonl", chat_model, add_special=True),
        "holds chats, but .* holds texts": lambda: tokenize("out", ["chats.jsonl", "corpus"], chat_model),
        "another chat template": lambda: tokenize("done", "chats.jsonl", other),
        "no loss mask": lambda: tokenize("texts", "chats.jsonl", field="messages.content").train.loss_mask(0),
    }.items():
        with pytest.raises(PieceworkError, match=problem):
            call()
    assert "mask" not in Path("texts/manifest.json").read_text()


@pytest.mark.parametrize(("roles", "warnings"), [(["user"], 1), (["user", "assistant"], 0)])
def test_chats_with_nothing_to_learn_from_bring_one_note(chat_model, tmp_path, roles, warnings):
    notes, chat = [], [{"role": role, "content": "Hi"} for role in roles]
    piecework.tokenize(chat_model, texts=[chat] * 3, folder=tmp_path / "out", note=notes.append)
    assert sum("loss mask is all 0" in note for note in notes) == warnings
