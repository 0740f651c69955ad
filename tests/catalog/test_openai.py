import hashlib
import json
import os
from pathlib import Path

import pytest
from support.data import vocab_file
from support.tiny_files import RANKS, TOKENIZER_JSON, write_files

import piecework
from piecework import catalog
from piecework.catalog import openai, openai_download
from piecework.errors import DownloadError, FileAccessError, FormatError, InputError
from piecework.formats.known_ranks import KNOWN
from piecework.formats.rank_file import read_rank_file
from piecework.formats.source import File

NAME = "cl100k_base"
FILE = "cl100k_base.tiktoken"
TIKTOKEN_NAME = openai.ENCODINGS[NAME].tiktoken_name


@pytest.fixture(scope="module")
def ranks():
    return vocab_file(FILE).read_bytes()


@pytest.fixture(scope="module")
def forged(ranks):
    """Of the right size, with two ranks swapped."""
    return ranks.replace(b"IQ== 0\nIg== 1\n", b"IQ== 1\nIg== 0\n", 1)


def content(source):
    (path,) = source.files
    return Path(path).read_bytes()


@pytest.mark.parametrize("file", openai.ENCODINGS.values(), ids=openai.ENCODINGS)
def test_the_names_in_the_cache_of_tiktoken_are_right(file):
    url = f"{openai_download.DEFAULT_URL}/{file.name}"
    assert hashlib.sha1(url.encode()).hexdigest() == file.tiktoken_name


def test_an_encoding_is_downloaded_once_and_quietly(openai_host, hub, ranks, capsys):
    openai_host.files[f"/{FILE}"] = ranks
    source = catalog.locate("gpt-4")
    assert (source.name, source.kind, source.encoding, content(source)) == ("gpt-4", "encoding", NAME, ranks)
    assert catalog.locate(NAME).files == piecework.fetch(NAME).files == source.files
    assert (openai_host.requests, hub.requests) == ([("GET", f"/{FILE}")], [])
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("fault", [(429, {"Retry-After": 1}, b""), (503, {}, b""), "cut"])
def test_a_download_survives_a_passing_fault(openai_host, hub, ranks, fault):
    openai_host.files[f"/{FILE}"] = ranks
    openai_host.fail(FILE, fault, times=1)
    assert content(catalog.locate(NAME)) == ranks
    assert (len(openai_host.requests), hub.requests) == (2, [])
    assert not any("Authorization" in headers for headers in openai_host.headers)


@pytest.mark.parametrize("name", [FILE, TIKTOKEN_NAME])
def test_the_search_path_comes_before_any_download(openai_host, ranks, monkeypatch, name):
    write_files(Path("second"), {name: ranks})
    monkeypatch.setenv("PIECEWORK_PATH", os.pathsep.join(["first", "", "second"]))
    assert catalog.locate(NAME).files == (str(Path("second", name).absolute()),)
    assert openai_host.requests == []


def test_the_default_cache_of_tiktoken_is_used_and_fetch_outlasts_it(openai_host, ranks, monkeypatch):
    theirs = write_files(Path("data-gym-cache").absolute(), {TIKTOKEN_NAME: ranks}) / TIKTOKEN_NAME
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.delenv("DATA_GYM_CACHE_DIR", raising=False)
    monkeypatch.setenv("TMPDIR", os.getcwd())
    assert catalog.locate(NAME).files == (str(theirs),)
    piecework.fetch(NAME)
    theirs.unlink()
    assert content(catalog.locate(NAME)) == ranks
    assert openai_host.requests == []


def test_a_short_copy_in_a_cache_is_passed_over(openai_host, ranks, tmp_path):
    write_files(tmp_path / "tiktoken", {TIKTOKEN_NAME: ranks[:5000]})
    openai_host.files[f"/{FILE}"] = ranks
    assert content(catalog.locate(NAME)) == ranks


def test_a_forged_copy_is_refused_and_fetch_mends_it(openai_host, ranks, forged, cache):
    write_files(cache / "encodings", {FILE: forged})
    with pytest.raises(FormatError, match=f"is not {NAME}: its SHA-256 .* `piecework fetch {NAME}`"):
        piecework.load(NAME)
    openai_host.files[f"/{FILE}"] = ranks
    piecework.fetch(NAME)
    assert piecework.load(NAME).encode("hello world") == [15339, 1917]


def test_a_wrong_file_on_the_search_path_is_refused(monkeypatch):
    monkeypatch.setenv("PIECEWORK_PATH", str(write_files(Path("mine"), {FILE: RANKS})))
    for action in (piecework.load, piecework.fetch):
        with pytest.raises(FormatError, match=f"{FILE} is not {NAME}"):
            action(NAME)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("absent", "HTTP 404"),
        ("forged", "wrong SHA-256"),
        ("cut", "cut short"),
        ("long", "wrong SHA-256"),
        ("silent", "no answer in time"),
        ("dead", "refused"),
        ("no URL", "missing an .http"),
    ],
)
def test_a_failed_download_gives_cause_url_and_command(
    openai_host, ranks, forged, cached_files, dead_url, monkeypatch, fault, cause
):
    url = {"dead": dead_url, "no URL": "mirror"}.get(fault, openai_host.url)
    monkeypatch.setenv("PIECEWORK_OPENAI_URL", url)
    if served := {"forged": forged, "cut": ranks, "long": ranks * 2 + b"\n"}.get(fault):
        openai_host.files[f"/{FILE}"] = served
    openai_host.fail(FILE if fault == "cut" else (), "cut")
    if fault == "silent":
        openai_host.silent = True
        monkeypatch.setenv("PIECEWORK_TIMEOUT", "0.1")
    with pytest.raises(DownloadError, match=cause) as failure:
        catalog.locate("gpt-4")
    assert str(failure.value).endswith(
        f"get {url}/{FILE} some other way, then run `piecework fetch {NAME} --from FILE`"
    )
    assert cached_files() == []


def test_offline_makes_no_request(openai_host, hub):
    with pytest.raises(DownloadError, match=r"downloads are off.*--from FILE"):
        catalog.locate(NAME, offline=True)
    assert openai_host.requests == hub.requests == []


@pytest.mark.parametrize("setting", ["soon", "0", "-1", "nan", "inf"])
def test_a_bad_timeout_is_named(monkeypatch, setting):
    monkeypatch.setenv("PIECEWORK_TIMEOUT", setting)
    with pytest.raises(InputError, match="PIECEWORK_TIMEOUT"):
        catalog.locate(NAME)


def test_a_full_disk_leaves_nothing(openai_host, ranks, cached_files, full_disk):
    openai_host.files[f"/{FILE}"] = ranks
    full_disk()
    with pytest.raises(FileAccessError, match="No space left"):
        catalog.locate(NAME)
    assert cached_files() == []


@pytest.mark.parametrize("name", ["r50k_base", "p50k_base", "p50k_edit"])
def test_the_oldest_encodings_are_rebuilt_from_gpt2(hub, name):
    hub.publish("openai-community/gpt2", {"vocab.json": vocab_file("gpt2/vocab.json").read_bytes()})
    rebuilt = content(catalog.locate(name))
    assert hashlib.sha256(rebuilt).hexdigest() == KNOWN[name].sha256
    assert len(rebuilt) == openai.ENCODINGS[name].size


def test_o200k_is_rebuilt_from_the_first_copy_with_the_same_ranks(hub, cached_files):
    original = vocab_file("o200k_base.tiktoken").read_bytes()
    vocab = {**read_rank_file(File("", original), pattern=None).model.vocab, "<|startoftext|>": 199_998}
    hub.publish("openai/gpt-oss-20b", {"tokenizer.json": TOKENIZER_JSON})
    hub.publish("openai/gpt-oss-120b", {"tokenizer.json": json.dumps({"model": {"vocab": vocab}}).encode()})
    assert content(catalog.locate("o200k_harmony")) == original
    assert catalog.locate("gpt-4o", offline=True).encoding == "o200k_base"
    assert cached_files() == ["o200k_base.tiktoken"]


def test_a_hub_copy_counts_only_with_the_same_hash(hub, ranks, forged):
    hub.publish("microsoft/Phi-3-small-8k-instruct", {FILE: forged})
    with pytest.raises(DownloadError, match="nor a copy from the hub"):
        catalog.locate(NAME)
    hub.publish("microsoft/Phi-3-small-8k-instruct", {FILE: ranks})
    assert content(catalog.locate(NAME)) == ranks


def test_a_hub_that_breaks_off_is_not_asked_for_a_second_copy(hub):
    hub.publish("openai/gpt-oss-20b", {"tokenizer.json": TOKENIZER_JSON})
    hub.fail("tokenizer.json", "cut")
    with pytest.raises(DownloadError, match="--from FILE"):
        catalog.locate("o200k_base")
    assert not any("120b" in path for _, path in hub.requests)


def test_a_file_is_installed_as_openai_published_it(openai_host, ranks):
    Path("saved").write_bytes(b"\xef\xbb\xbf" + ranks.replace(b"\n", b"\r\n"))
    source = piecework.fetch("gpt-4", from_file="saved")
    Path("saved").unlink()
    assert catalog.locate("gpt-4", offline=True) == source
    assert content(source) == ranks
    assert openai_host.requests == []


def test_a_wrong_file_is_not_installed(forged, cached_files):
    Path("saved").write_bytes(forged)
    with pytest.raises(FormatError, match=f"saved is not {NAME}: its ranks must have the SHA-256"):
        piecework.fetch(NAME, from_file="saved")
    assert cached_files() == []
