"""What each release stored still opens, whole. Never edit a release's folder; `write.py` adds one."""

import json
import shutil

import numpy as np
import pytest
from stored import write
from xxhash import xxh3_64_intdigest

import piecework
from piecework.course.library import shipped
from piecework.shards.layouts import LAYOUTS
from piecework.training.options import ALGORITHMS

RELEASES = sorted(path.parent for path in write.HERE.glob("*/tokenizers.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def read(path):
    return json.loads(path.read_text("utf-8"))


def each(kind):
    return [
        pytest.param(release / kind / name, expected, id=f"{release.name}/{name}")
        for release in RELEASES
        for name, expected in read(release / f"{kind}.json").items()
    ]


def test_this_release_has_a_sample_of_everything():
    assert write.HERE / piecework.__version__ in RELEASES, "run: python tests/stored/write.py"
    assert set(write.TRAINED) == set(ALGORITHMS)
    assert {format for format, _ in write.SHARDS} == set(LAYOUTS)


@pytest.mark.parametrize(("path", "expected"), each("tokenizers"))
def test_a_tokenizer_does_what_it_did(path, expected, kernel):
    assert write.behaviour(piecework.load(path, **expected["options"])) == expected["does"]


@pytest.mark.parametrize(("path", "expected"), each("shards"))
def test_shards_hold_every_document(path, expected):
    shards = piecework.open_shards(path)
    shards.verify()
    made_by = read(path.parents[1] / "tokenizers.json")["bpe.json"]["does"]
    assert {name: getattr(shards, name) for name in expected} == expected
    assert (shards.fingerprint, shards.vocab_size) == (made_by["fingerprint"], made_by["vocab_size"])
    found = []
    for split in (shards.train, shards.val):
        ids = np.concatenate([shard.ids for shard in split.shards])
        rows = [row.tolist() for row in np.split(ids, np.flatnonzero(ids == shards.eod_id)[:-1] + 1)]
        assert (len(split), split.tokens) == (len(rows), len(ids))
        if shards.format != "nanogpt":
            assert [row.tolist() for row in split] == rows
        found += rows
    assert sorted(found) == sorted([*ids, shards.eod_id] for ids in made_by["ids"][:-1])


@pytest.mark.parametrize("format", LAYOUTS)
@pytest.mark.parametrize("folder", sorted(write.HERE.glob("*/chats")), ids=lambda path: path.parent.name)
def test_chat_shards_hold_every_turn_and_its_mask(folder, format):
    tok, shards = piecework.load(folder / "model"), piecework.open_shards(folder / format)
    shards.verify()
    (shard,) = shards.train.shards
    chats = [tok.encode_chat(chat, add_generation_prompt=False) for chat in write.CHATS]
    assert shard.ids.tolist() == [id for ids in chats for id in ids]
    assert tok.decode(shard.ids[shard.loss_mask]) == "".join(f"{c[1]['content']}<|end|>" for c in write.CHATS)


@each_release
def test_a_download_still_loads_offline(release, tmp_path, monkeypatch):
    monkeypatch.setenv("PIECEWORK_CACHE", str(shutil.copytree(release, tmp_path / "copy") / "cache"))
    expected = read(release / "tokenizers.json")["word.json"]["does"]
    assert write.behaviour(piecework.load("acme/model", offline=True)) == expected


@each_release
def test_progress_names_lessons_and_questions_that_are_still_there(release):
    """tests/lab/browser/test_stored_progress.py imports it."""
    progress, lessons = read(release / "progress.json"), shipped().lessons("en")
    assert progress["cards"]
    assert set(progress["lessons"]) <= {lesson.id for lesson in lessons}
    assert set(progress["cards"]) <= {f"{each.id}/{asked.id}" for each in lessons for asked in each.questions}


def keys(value, path=""):
    if isinstance(value, dict):
        return {key for name, each in value.items() for key in keys(each, f"{path}.{name}")}
    if isinstance(value, list):
        return {key for each in value for key in keys(each, f"{path}[]")}
    return {path}


@each_release
def test_shards_are_still_written_the_same(release, tmp_path, monkeypatch):
    """Other programs read the manifest, and a model's trainer the files that it names."""
    tok = piecework.load(release / "tokenizers/bpe.json")
    if release.name == "0.1.0":  # it split by place, so hold out the same documents
        val = [tok.decode(row[:-1]) for row in piecework.open_shards(release / "shards/npy-uint16").val]
        held = np.array([xxh3_64_intdigest(text.encode()) for text in val], np.uint64)
        monkeypatch.setattr("piecework.shards.cutting.held_out", lambda marks, _: np.isin(marks[:, 0], held))
    write.write_shards(tmp_path, tok)
    for name in read(release / "shards.json"):
        then, now = release / "shards" / name, tmp_path / name
        assert keys(read(then / "manifest.json")) <= keys(read(now / "manifest.json"))
        for file in set(then.iterdir()) - {then / "manifest.json"}:
            assert (now / file.name).read_bytes() == file.read_bytes(), file.name


def test_the_samples_for_a_new_release_can_be_written(tmp_path):
    write.write(tmp_path / "new")
    assert read(tmp_path / "new/tokenizers.json").keys() >= read(RELEASES[-1] / "tokenizers.json").keys()
