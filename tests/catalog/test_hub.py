from pathlib import Path

import pytest
from huggingface_hub import constants
from support.tiny_files import PAIR, RANKS, TOKENIZER_JSON

import piecework
from piecework import catalog
from piecework.errors import DownloadError, FileAccessError, InputError, LimitError, NotFoundError

REPO = "acme/model"
TOO_MANY = (429, {"Retry-After": 1}, b"")


def saying(message):
    return {"X-Error-Message": message}


def contents(source):
    return [Path(path).read_bytes() for path in source.files]


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        ({"tokenizer.json": TOKENIZER_JSON, **PAIR}, [TOKENIZER_JSON]),
        ({"tokenizer.model": RANKS, **PAIR}, list(PAIR.values())),
        ({"config.json": b"{}", **PAIR}, [*PAIR.values(), b"{}"]),
        ({"config.json": b"{}", "tokenizer.json": TOKENIZER_JSON}, [TOKENIZER_JSON]),
        ({"original/tokenizer.model": RANKS, "vocab.json": PAIR["vocab.json"]}, [RANKS]),
    ],
)
@pytest.mark.parametrize("is_mirror", [False, True])
def test_a_repository_gives_its_best_files_and_is_asked_only_once(hub, files, chosen, is_mirror):
    hub.is_mirror = is_mirror
    hub.publish(REPO, files)
    source = catalog.locate(REPO)
    assert (source.name, source.kind, contents(source)) == (REPO, "hub", chosen)
    hub.requests.clear()
    assert catalog.locate(REPO) == catalog.locate(REPO, revision="main", offline=True) == source
    assert hub.requests == []


def test_gpt2_is_the_community_repository(hub):
    hub.publish("openai-community/gpt2", {"tokenizer.json": TOKENIZER_JSON})
    tokenizer = piecework.load("gpt2")
    assert (tokenizer.name, tokenizer.encode("abc")) == ("gpt2", [257])
    assert catalog.locate("openai-community/gpt2", offline=True).files == tokenizer.info().files


def test_revisions_are_kept_apart(hub):
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON})
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON + b"\n"}, "refs/pr/1")
    for offline in (False, True):
        assert contents(catalog.locate(REPO, offline=offline)) == [TOKENIZER_JSON]
        assert contents(catalog.locate(REPO, revision="refs/pr/1", offline=offline)) == [
            TOKENIZER_JSON + b"\n"
        ]


def test_fetch_updates_a_copy_and_keeps_it_when_the_hub_is_gone(hub, point_hub_at, dead_url, caplog):
    hub.publish(REPO, PAIR)
    catalog.locate(REPO)
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON})
    fetched = piecework.fetch(REPO)
    assert contents(fetched) == [TOKENIZER_JSON]
    assert "is kept" not in caplog.text
    point_hub_at(dead_url)
    assert piecework.fetch(REPO) == catalog.locate(REPO) == fetched
    assert caplog.text.count("the copy that was here is kept") == 1


def test_a_deleted_file_is_downloaded_again(hub):
    hub.publish(REPO, PAIR)
    Path(catalog.locate(REPO).files[1]).unlink()
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


@pytest.mark.parametrize("name", ["vocab.json", "merges.txt", "tokenizer_config.json"])
@pytest.mark.parametrize(
    ("fault", "method"), [(TOO_MANY, "HEAD"), (TOO_MANY, "GET"), ((503, {}, b""), "HEAD"), ("cut", "GET")]
)
def test_a_download_survives_a_passing_fault(hub, name, fault, method):
    hub.publish(REPO, files := PAIR | {"tokenizer_config.json": b"{}"})
    hub.fail(name, fault, methods=[method], times=1)
    assert contents(catalog.locate(REPO)) == list(files.values())
    assert not hub.mend()


@pytest.mark.parametrize("times", [1, 2, 3])
def test_a_rate_limit_does_not_make_fetch_keep_an_old_copy(hub, times):
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON})
    catalog.locate(REPO)
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON + b"\n"})
    hub.fail("tokenizer.json", TOO_MANY, times=times)
    assert contents(piecework.fetch(REPO)) == [TOKENIZER_JSON + b"\n"]


def test_the_token_goes_to_the_hub_but_not_to_its_file_store(hub, openai_host):
    commit = hub.publish(REPO, {"README.md": b""})
    moved = {"Location": f"{openai_host.url}/blob", "X-Repo-Commit": commit, "X-Linked-Etag": "ab"}
    hub.fail("/tokenizer.json", (302, moved, b""))
    with pytest.raises(DownloadError, match="HTTP 404"):  # which is no sign that the file does not exist
        catalog.locate(REPO)
    openai_host.files["/blob"] = TOKENIZER_JSON
    assert contents(catalog.locate(REPO)) == [TOKENIZER_JSON]
    assert hub.headers[0]["Authorization"] == "Bearer hf_made_up"
    assert not any("Authorization" in headers for headers in openai_host.headers)


def test_all_files_come_from_one_commit(hub, monkeypatch):
    hub.publish(REPO, PAIR)
    answer = hub.answer

    def moving(path):
        if path.endswith("merges.txt"):
            hub.publish(REPO, PAIR | {"merges.txt": b"#version: 0.2\n", "added_tokens.json": b"{}"})
        return answer(path)

    monkeypatch.setattr(hub, "answer", moving)
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


@pytest.mark.parametrize("token", ["hf_secret\x7f\x0b1", "hf_secret…"])
def test_a_token_that_cannot_be_sent_is_not_shown(hub, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(DownloadError, match="your token has a character") as failure:
        catalog.locate(REPO)
    assert "secret" not in str(failure.value)
    assert hub.requests == []


def test_an_unreadable_token_is_not_blamed_on_the_connection(monkeypatch, tmp_path):
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path))
    with pytest.raises(FileAccessError, match=f"{tmp_path}: Is a directory"):
        catalog.locate(REPO)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        ((401, {"X-Error-Code": "GatedRepo"}, b""), DownloadError, "is gated; accept its terms at http"),
        ((403, {"X-Error-Code": "GatedRepo"}, b""), DownloadError, "is gated; .* wait for any approval"),
        ((403, saying("Access to this resource is disabled."), b""), DownloadError, "is disabled"),
        ((403, saying("Enable gated\x1b repos"), b""), DownloadError, r"403: 'Enable gated\\x1b repos'"),
        (
            (401, saying("Invalid credentials in Authorization header"), b""),
            DownloadError,
            "Invalid.*HF_TOKEN",
        ),
        ((402, {"X-Error-Code": "EgressLimitReached"}, b""), DownloadError, "HTTP 402"),
        (TOO_MANY, DownloadError, r"HTTP 429\); try again later"),
        ((401, {"X-Error-Code": "RepoNotFound"}, b""), NotFoundError, "nor a repository on the hub"),
        ((404, {"X-Error-Code": "RevisionNotFound"}, b""), NotFoundError, "has no revision 'main'"),
        ((403, {}, b"no"), DownloadError, r"HTTP 403\); check the name and your access"),
        ((503, {}, b"<html>\n</html>"), DownloadError, r"HTTP 503\); try again later"),
        ((200, {}, b"<html>Log in</html>"), DownloadError, "check the connection"),
    ],
)
def test_a_refusal_is_one_line(hub, cached_files, answer, error, message):
    hub.fail("tokenizer.json", answer)
    with pytest.raises(error, match=message) as failure:
        catalog.locate(REPO)
    assert "\n" not in str(failure.value)
    assert cached_files() == []


def test_a_file_too_large_for_a_tokenizer_is_not_downloaded(hub):
    commit = hub.publish(REPO, PAIR)
    headers = {"X-Repo-Commit": commit, "ETag": '"ab"', "Content-Length": 2**29 + 1}
    hub.fail("merges.txt", (200, headers, b""))
    with pytest.raises(LimitError, match="has more than 536,870,912 bytes"):
        catalog.locate(REPO)
    assert ("GET", f"/{REPO}/resolve/{commit}/merges.txt") not in hub.requests


def test_a_repository_without_a_tokenizer_says_so(hub):
    hub.publish(REPO, {"config.json": b"{}"})
    with pytest.raises(NotFoundError, match="acme/model has no tokenizer that Piecework reads"):
        catalog.locate(REPO)


def test_offline_names_the_command_to_run(hub):
    with pytest.raises(DownloadError, match="run `piecework fetch acme/model --revision v2`"):
        catalog.locate(REPO, revision="v2", offline=True)
    assert hub.requests == []


def test_the_offline_mode_of_huggingface_hub_is_obeyed(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match="downloads are off by HF_HUB_OFFLINE"):
        catalog.locate(REPO)
    assert hub.requests == []


def test_an_unreachable_hub_is_named(point_hub_at, dead_url):
    point_hub_at(dead_url)
    with pytest.raises(
        DownloadError, match=f"cannot download tokenizer.json of acme/model from {dead_url} .*refused"
    ):
        catalog.locate(REPO)


def test_a_silent_hub_is_given_up_on(hub, monkeypatch):
    hub.silent = True
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.05)
    monkeypatch.setattr("huggingface_hub.file_download._ETAG_RETRY_TIMEOUT", 0.05)
    with pytest.raises(DownloadError, match="no answer in time"):
        catalog.locate(REPO)


def test_a_download_that_is_always_cut_short_leaves_nothing(hub, cached_files):
    hub.publish(REPO, PAIR)
    hub.fail("merges.txt", "cut")
    with pytest.raises(DownloadError, match="cut short"):
        catalog.locate(REPO)
    assert cached_files() == []


def test_a_full_disk_leaves_nothing(hub, cached_files, full_disk):
    hub.publish(REPO, PAIR)
    full_disk()
    with pytest.raises(FileAccessError, match="No space left"):
        catalog.locate(REPO)
    assert cached_files() == []


def test_a_repository_cannot_be_installed_from_a_file():
    with pytest.raises(InputError, match="only those have a hash to check"):
        piecework.fetch("gpt2", from_file="tokenizer.json")


SETTINGS = {"tokenizer_config.json": b'{"eos_token": "<end>", "do_lower_case": true}'}


def test_settings_come_with_the_tokenizer(hub):
    hub.publish(REPO, {"vocab.txt": b"[UNK]\na\n", **SETTINGS})
    for offline in (False, True):
        assert piecework.load(REPO, offline=offline).encode("A<end>", parse_special=True) == [1, 2]


def test_a_chat_template_comes_with_the_tokenizer(hub):
    files = {"vocab.txt": b"[UNK]\na\n", "chat_template.jinja": b"{{ messages[0].content + eos_token }}"}
    hub.publish(REPO, files | SETTINGS)
    for offline in (False, True):
        assert piecework.load(REPO, offline=offline).encode_chat([{"role": "user", "content": "a"}]) == [1, 2]


@pytest.mark.parametrize("fault", [(500, {}, b""), (403, {"X-Error-Code": "GatedRepo"}, b""), "cut"])
def test_nothing_loads_if_the_settings_do_not_arrive(hub, fault):
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON, **SETTINGS})
    hub.fail("tokenizer_config.json", fault)
    for offline in (False, True):
        with pytest.raises(DownloadError):
            catalog.locate(REPO, offline=offline)
