"""Opening shards. The folders in `stored/` are as each format was first released: never rewrite them."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from piecework import PieceworkError, open_shards

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "npy-1", tmp_path / "shards")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("format", ["npy", "nanogpt", "megatron"])
def test_stored_shards_still_open(format):
    shards = open_shards(STORED / f"{format}-1")
    shards.verify()
    assert (shards.format, shards.dtype, shards.eod_id, len(shards.train)) == (format, "uint16", 1, 2)
    assert shards.train.shards[0].ids.tolist() == [75, 108, 1, 198, 172, 1]
    assert shards.val.shards[0].ids.tolist() == [100, 1]
    if format != "nanogpt":
        assert shards.train[-1].tolist() == [198, 172, 1]


def test_arrays_are_read_only_maps_that_are_not_pickled(folder):
    shards = open_shards(folder)
    before = pickle.dumps(shards)
    assert isinstance(shards.train[0], np.memmap)
    assert not shards.train[0].flags.writeable
    assert pickle.dumps(shards) == before
    assert pickle.loads(before).train[0].tolist() == [75, 108, 1]


@pytest.mark.parametrize("name", ["train-00000-0000.npy", "val-00000-0000.offsets.npy"])
@pytest.mark.parametrize("at", [20, -1])
def test_verify_finds_a_changed_byte(folder, name, at):
    data = bytearray((folder / name).read_bytes())
    data[at] ^= 1
    (folder / name).write_bytes(data)
    with pytest.raises(PieceworkError, match=name):
        open_shards(folder).verify()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "val-00000-0000.npy").unlink(), "is missing"),
        (lambda folder: (folder / "val-00000-0000.npy").write_bytes(b"x"), "has 1 bytes"),
        (lambda folder: (folder / "manifest.json").unlink(), "again to finish"),
        (lambda folder: (folder / "manifest.json").write_text("[]"), "is damaged"),
        (lambda folder: edit_manifest(folder, vocab_size="many"), "is damaged"),
        (lambda folder: edit_manifest(folder, other_files=[{"name": "../elsewhere"}]), "is damaged"),
        (lambda folder: edit_manifest(folder, version=2), "upgrade piecework"),
        (lambda folder: edit_manifest(folder, format="later"), "upgrade piecework"),
    ],
)
def test_damage_is_named(folder, damage, message):
    damage(folder)
    with pytest.raises(PieceworkError, match=message):
        open_shards(folder)


def test_unknown_keys_are_ignored(folder):
    edit_manifest(folder, added_later=True)
    assert len(open_shards(folder).val) == 1
