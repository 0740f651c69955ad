from pathlib import Path

import pytest
from huggingface_hub import constants
from support.tiny_files import PAIR, RANKS, TOKENIZER_JSON

import piecework
from piecework import catalog
from piecework.catalog import hub_client
from piecework.errors import DownloadError, FileAccessError, FormatError, InputError, NotFoundError

REPO = "acme/model"
MAIN_FILE = f"/{REPO}/resolve/main/tokenizer.json"
COMMIT = "c0" * 20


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
def test_a_repository_gives_its_best_files_and_is_asked_only_once(hub, files, chosen):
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
    assert not caplog.text
    point_hub_at(dead_url)
    assert piecework.fetch(REPO) == catalog.locate(REPO) == fetched
    assert caplog.text.count("the copy that was here is kept") == 1


def test_a_deleted_file_is_downloaded_again(hub):
    hub.publish(REPO, PAIR)
    Path(catalog.locate(REPO).files[1]).unlink()
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


def test_the_token_goes_to_the_hub_but_not_to_its_file_store(hub, openai_host):
    hub.publish(REPO, {"README.md": b""})
    openai_host.files["/blob"] = TOKENIZER_JSON
    hub.answers[MAIN_FILE] = (302, {"Location": f"{openai_host.url}/blob"}, b"")
    assert contents(catalog.locate(REPO)) == [TOKENIZER_JSON]
    assert hub.headers[0]["Authorization"] == "Bearer hf_made_up"
    assert "Authorization" not in openai_host.headers[0]


def test_the_token_follows_a_mirror_back_to_the_hub(hub, openai_host, monkeypatch):
    monkeypatch.setattr(hub_client, "_HUB_ORIGINS", (openai_host.url,))
    hub.publish(REPO, {"README.md": b""})
    openai_host.files[MAIN_FILE] = TOKENIZER_JSON
    hub.answers[MAIN_FILE] = (308, {"Location": openai_host.url + MAIN_FILE}, b"")
    assert contents(catalog.locate(REPO)) == [TOKENIZER_JSON]
    assert openai_host.headers[0]["Authorization"] == "Bearer hf_made_up"


def test_a_file_store_that_lacks_a_file_is_a_failure(hub, openai_host, cached_files):
    hub.publish(REPO, PAIR)
    hub.answers[MAIN_FILE] = (302, {"Location": f"{openai_host.url}/blob"}, b"")
    with pytest.raises(DownloadError, match="HTTP 404"):
        catalog.locate(REPO)
    assert cached_files() == []
    openai_host.answers["/blob"] = (404, {"X-Error-Code": "EntryNotFound"}, b"")
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


def test_a_mirror_may_send_no_error_codes(hub, monkeypatch):
    hub.publish(REPO, PAIR)
    monkeypatch.setattr(hub, "refusal", lambda _: (404, {}, b""))
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


def test_endless_redirects_end(hub):
    hub.answers[MAIN_FILE] = (307, {"Location": MAIN_FILE}, b"")
    with pytest.raises(DownloadError, match="HTTP 307"):
        catalog.locate(REPO)


def test_all_files_come_from_one_commit(hub):
    hub.publish(REPO, {"README.md": b""})
    hub.publish(REPO, PAIR, COMMIT)
    main = f"/{REPO}/resolve/main/"
    redirect = {"X-Repo-Commit": COMMIT, "Location": f"/{REPO}/resolve/{COMMIT}/vocab.json"}
    hub.answers[main + "vocab.json"] = (307, redirect, b"")
    hub.answers[main + "merges.txt"] = (200, {"X-Repo-Commit": "d1" * 20}, b"#version: 0.2\n")
    hub.answers[main + "added_tokens.json"] = (200, {"X-Repo-Commit": "d1" * 20}, b"{}")
    assert contents(catalog.locate(REPO)) == list(PAIR.values())


@pytest.mark.parametrize("token", ["hf_secret\x7f\x0b1", "hf_secret…"])
def test_a_token_that_cannot_be_sent_is_not_shown(hub, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", token)
    with pytest.raises(DownloadError, match="with your token for the hub") as failure:
        catalog.locate(REPO)
    assert "secret" not in str(failure.value)
    assert hub.requests == []


def test_an_unreadable_token_is_not_blamed_on_the_connection(monkeypatch, tmp_path):
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path))
    with pytest.raises(DownloadError, match=r"with your token for the hub \(Is a directory\); run `hf auth"):
        catalog.locate(REPO)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        ((401, {"X-Error-Code": "GatedRepo"}, b""), DownloadError, "is gated; accept its terms at http"),
        ((403, {"X-Error-Code": "GatedRepo"}, b""), DownloadError, "is gated; .* wait for any approval$"),
        ((403, saying("Access to this resource is disabled."), b""), DownloadError, "has been disabled"),
        ((403, saying("Enable gated\x1b repos"), b""), DownloadError, r"403: 'Enable gated\\x1b repos'"),
        ((401, saying("Invalid credentials in Authorization header"), b""), DownloadError, "has expired"),
        ((402, {"X-Error-Code": "EgressLimitReached"}, b""), DownloadError, "has used up its downloads"),
        ((429, {"RateLimit": '"resolvers";r=0;t=55'}, b""), DownloadError, "try again in 55 seconds$"),
        ((429, {"RateLimit": '"api";r=9;t=55', "Retry-After": 7}, b""), DownloadError, "in 7 seconds$"),
        ((429, {}, b""), DownloadError, "too many requests, so try again later$"),
        ((300, {}, TOKENIZER_JSON), DownloadError, "HTTP 300"),
        ((206, {}, TOKENIZER_JSON), DownloadError, "HTTP 206"),
        ((401, {"X-Error-Code": "RepoNotFound"}, b""), NotFoundError, "nor a repository on the hub"),
        ((404, {"X-Error-Code": "RevisionNotFound"}, b""), NotFoundError, "has no revision 'main'"),
        ((403, {}, b"no"), DownloadError, r"HTTP 403\); check the name and your access"),
        ((503, {}, b"<html>\n</html>"), DownloadError, r"HTTP 503\); try again later"),
        ((200, {}, b"<html>Log in</html>"), FormatError, "tokenizer.json in acme/model is a web page"),
    ],
)
def test_a_refusal_is_one_line_after_one_request(hub, cached_files, answer, error, message):
    hub.answers[MAIN_FILE] = answer
    with pytest.raises(error, match=message) as failure:
        catalog.locate(REPO)
    assert "\n" not in str(failure.value)
    assert (hub.requests, cached_files()) == ([MAIN_FILE], [])


def test_a_repository_without_a_tokenizer_says_so(hub):
    hub.publish(REPO, {"config.json": b"{}"})
    with pytest.raises(NotFoundError, match="acme/model has no tokenizer that Piecework reads"):
        catalog.locate(REPO)


def test_offline_names_the_command_to_run(hub):
    with pytest.raises(DownloadError, match="run `piecework fetch acme/model --revision v2`"):
        catalog.locate(REPO, revision="v2", offline=True)
    assert hub.requests == []


@pytest.mark.parametrize("variable", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_the_offline_mode_of_huggingface_hub_is_obeyed(hub, monkeypatch, variable):
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv(variable, "1")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(DownloadError, match=f"{variable} is set"):
        catalog.locate(REPO)
    assert hub.requests == []


def test_an_unreachable_hub_is_named(point_hub_at, dead_url):
    point_hub_at(dead_url)
    with pytest.raises(DownloadError, match=f"cannot download acme/model from {dead_url} .*refused"):
        catalog.locate(REPO)


def test_a_silent_hub_is_given_up_on(hub, monkeypatch):
    hub.silent = True
    monkeypatch.setenv("PIECEWORK_TIMEOUT", "0.1")
    with pytest.raises(DownloadError, match="no answer in time"):
        catalog.locate(REPO)


def test_a_download_cut_short_leaves_nothing(hub, cached_files):
    hub.publish(REPO, PAIR)
    hub.cut_short = "merges.txt"
    with pytest.raises(DownloadError, match="cut short"):
        catalog.locate(REPO)
    assert cached_files() == []


@pytest.mark.parametrize("room", [0, 1, 2])
def test_a_full_disk_leaves_nothing(hub, cached_files, full_disk, room):
    hub.publish(REPO, PAIR)
    full_disk(room)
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


def test_nothing_is_kept_if_the_settings_do_not_arrive(hub, cached_files):
    hub.publish(REPO, {"tokenizer.json": TOKENIZER_JSON, "tokenizer_config.json": b"<html>"})
    with pytest.raises(FormatError, match=r"tokenizer_config\.json in acme/model"):
        catalog.locate(REPO)
    hub.answers[f"/{REPO}/resolve/main/tokenizer_config.json"] = (500, {}, b"")
    with pytest.raises(DownloadError, match="HTTP 500"):
        catalog.locate(REPO)
    assert cached_files() == []
