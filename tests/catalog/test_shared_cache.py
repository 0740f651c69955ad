"""Tokenizers in huggingface_hub's cache, which may hold only part of a repository."""

import json
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from support.tiny_files import PAIR, TOKENIZER_JSON, write_files

import piecework
from piecework import catalog
from piecework.errors import DownloadError

REPO, COMMIT = "acme/model", "c0" * 20
ALONE = {"tokenizer.json": TOKENIZER_JSON}
WHOLE = ALONE | {"tokenizer_config.json": b'{"eos_token": "<end>"}'}


@pytest.fixture
def snapshot(tmp_path):
    """Stores files, with the names that are known to be absent, or with those of the whole commit."""

    def store(files, absent=(), listed=()):
        folder = write_files(tmp_path / "huggingface/models--acme--model", {"refs/main": COMMIT.encode()})
        write_files(folder / "snapshots" / COMMIT, files)
        write_files(folder / ".no_exist" / COMMIT, dict.fromkeys(absent, b""))
        if listed:
            tree = {"format_version": 1, "files": {name: {"size": 1, "blob_id": "b"} for name in listed}}
            write_files(folder, {f"trees/{COMMIT}.json": json.dumps(tree).encode()})
        return folder

    return store


def found(**options):
    return {Path(path).name: Path(path).read_bytes() for path in catalog.locate(REPO, **options).files}


@pytest.mark.parametrize(
    ("files", "known"),
    [
        (WHOLE, {}),
        (ALONE, {"absent": ["tokenizer_config.json"]}),
        (ALONE, {"listed": ALONE}),
        (PAIR, {"absent": WHOLE}),
        (PAIR, {"listed": PAIR}),
    ],
)
def test_a_whole_copy_is_used_where_it_lies(hub, snapshot, cached_files, files, known):
    folder = snapshot(files, **known)
    assert found() == found(revision=COMMIT) == files
    theirs = hf_hub_download(REPO, next(iter(files)), cache_dir=folder.parent, local_files_only=True)
    assert catalog.locate(REPO).files[0] == theirs
    assert hub.requests == cached_files() == []


def test_its_settings_apply(snapshot):
    snapshot(WHOLE)
    assert piecework.load(REPO, offline=True).special_tokens == {"<end>": 258}


@pytest.mark.parametrize("listed", [(), [*PAIR, "tokenizer.json"]])
def test_lesser_files_count_only_if_the_better_do_not_exist(snapshot, listed):
    snapshot(PAIR, listed=listed)
    with pytest.raises(DownloadError, match="has not been fetched"):
        found(offline=True)


@pytest.mark.parametrize(("files", "is_listed"), [(ALONE, False), (WHOLE, True)])
def test_a_copy_that_may_lack_settings_is_the_last_resort(
    hub, snapshot, point_hub_at, dead_url, files, is_listed, caplog
):
    published = WHOLE | {"chat_template.jinja": b"{{ eos_token }}"}
    hub.publish(REPO, published)
    snapshot(files, listed=published if is_listed else ())
    assert found(offline=True) == files
    point_hub_at(dead_url)
    assert found() == files
    point_hub_at(hub.url)
    assert found() == found(offline=True) == published
    assert caplog.text.count("may lack its settings") == 2


@pytest.mark.parametrize("tree", [b"{", b"[]", b'{"format_version": 2, "files": {"vocab.txt": {}}}'])
def test_a_listing_that_cannot_be_read_says_nothing(snapshot, tree):
    write_files(snapshot(PAIR), {f"trees/{COMMIT}.json": tree})
    with pytest.raises(DownloadError, match="has not been fetched"):
        found(offline=True)
