"""Tokenizers in huggingface_hub's cache, which may hold only part of a repository."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
from support.tiny_files import PAIR, TOKENIZER_JSON, write_files

import piecework
from piecework import catalog
from piecework.errors import DownloadError

REPO = "acme/model"
WHOLE = {
    "tokenizer.json": TOKENIZER_JSON,
    "tokenizer_config.json": b'{"eos_token": "<end>", "tokenizer_class": "PreTrainedTokenizerFast"}',
    "chat_template.jinja": b"{{ messages[0].content + eos_token }}",
}


def chat(**options):
    return piecework.load(REPO, **options).encode_chat([{"role": "user", "content": "abc"}])


def by_transformers():
    from transformers import AutoTokenizer

    AutoTokenizer.from_pretrained(REPO)


@pytest.mark.parametrize("fill", [by_transformers, lambda: snapshot_download(REPO)])
def test_what_other_tools_fetched_whole_is_used_where_it_lies(hub, fill):
    commit = hub.publish(REPO, WHOLE)
    fill()
    hub.requests.clear()
    assert chat() == chat(offline=True, revision=commit) == [257, 258]
    assert catalog.locate(REPO).files[0] == try_to_load_from_cache(REPO, "tokenizer.json")
    assert hub.requests == []


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("missing", WHOLE)
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_part_is_refused_offline_and_completed_online(hub, missing, is_listed, is_mirror):
    hub.publish(REPO, WHOLE)
    hub.is_mirror = is_mirror
    if is_listed:
        snapshot_download(REPO, ignore_patterns=missing)
    for name in WHOLE.keys() - {missing}:
        hf_hub_download(REPO, name)
    with pytest.raises(
        DownloadError, match=f"cache lacks [^)]*{missing}.*run `piecework fetch {REPO}` while"
    ):
        chat(offline=True)
    assert chat() == chat(offline=True) == [257, 258]


def test_a_part_is_refused_when_the_hub_is_gone(hub, point_hub_at, dead_url):
    hub.publish(REPO, WHOLE)
    hf_hub_download(REPO, "tokenizer.json")
    point_hub_at(dead_url)
    with pytest.raises(DownloadError, match=r"cannot download tokenizer_config\.json of acme/model"):
        piecework.load(REPO)


def test_a_part_is_completed_at_its_own_commit(hub):
    """Moving the branch would part the cached weights from it."""
    hub.publish(REPO, WHOLE)
    theirs = hf_hub_download(REPO, "tokenizer.json")
    hub.publish(REPO, WHOLE | {"chat_template.jinja": b"{{ eos_token }}"})
    assert chat() == [257, 258]
    assert try_to_load_from_cache(REPO, "tokenizer.json") == theirs


def test_lesser_files_count_only_if_the_better_do_not_exist(hub):
    hub.publish(REPO, PAIR | WHOLE)
    snapshot_download(REPO, ignore_patterns="tokenizer.json")
    with pytest.raises(DownloadError, match=r"lacks tokenizer\.json"):
        catalog.locate(REPO, offline=True)


def test_a_deleted_template_is_missed(hub):
    hub.publish(REPO, WHOLE)
    Path(catalog.locate(REPO).files[-1]).unlink()
    with pytest.raises(DownloadError, match=r"lacks chat_template\.jinja"):
        chat(offline=True)
    assert chat() == [257, 258]


@pytest.mark.parametrize("files", [WHOLE, PAIR])
def test_the_librarys_cache_is_enough_even_if_ours_cannot_be_written(hub, cache, files):
    hub.publish(REPO, files)
    fetched = piecework.fetch(REPO)
    shutil.rmtree(cache)
    cache.touch()
    assert catalog.locate(REPO, offline=True) == fetched


def test_a_set_that_0_1_0_stored_loads_whole_until_it_is_fetched_again(hub, cache):
    record = "".join(f"0123456789abcdef/{name}\n" for name in WHOLE).encode()
    write_files(write_files(cache / "hub/acme--model", {"main.files": record}) / "0123456789abcdef", WHOLE)
    assert chat(offline=True) == chat() == [257, 258]
    assert hub.requests == []
    hub.publish(REPO, WHOLE | {"chat_template.jinja": b"{{ eos_token }}"})
    piecework.fetch(REPO)
    assert chat(offline=True) == [258]


def test_a_second_load_does_not_import_the_library(hub):
    hub.publish(REPO, WHOLE)
    piecework.fetch(REPO)
    program = f"import sys, piecework; piecework.load({REPO!r}); sys.exit('huggingface_hub' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
