import subprocess
import sys
from pathlib import Path

import pytest
import tiktoken.model
from support.data import vocab_file
from support.tiny_files import PAIR, RANKS, TOKENIZER_JSON, write_files

import piecework
from piecework import catalog
from piecework.catalog import openai
from piecework.errors import DownloadError, InputError, NotFoundError


def test_a_builtin_has_no_files():
    assert catalog.locate(catalog.DEFAULT) == piecework.fetch("starter") == ("starter", "builtin", (), None)


def test_a_name_wins_over_a_file_unless_it_is_written_as_a_path():
    write_files(Path(), {"bytes": TOKENIZER_JSON})
    assert catalog.locate("bytes").kind == "builtin"
    assert catalog.locate(Path("bytes")).kind == "file"
    assert catalog.locate("./bytes") == ("./bytes", "file", (str(Path("bytes").absolute()),), None)


@pytest.mark.parametrize("name", ["acme/model", "gpt-4o-tuned"])
def test_an_existing_path_wins_over_the_hub_and_over_variants(name, hub):
    write_files(Path(name), {"tokenizer.json": TOKENIZER_JSON})
    assert catalog.locate(name).kind == "file"
    assert hub.requests == []


def test_every_model_that_tiktoken_knows_gets_its_encoding():
    theirs = {model: name for model, name in tiktoken.model.MODEL_TO_ENCODING.items() if name != "gpt2"}
    assert theirs.keys() <= openai.MODELS.keys()
    assert {model: tiktoken.model.encoding_name_for_model(model) for model in openai.MODELS} == openai.MODELS


@pytest.mark.parametrize(
    "model",
    [
        *("gpt-4o-2024-08-06", "gpt-4.1-nano", "gpt-4.5-preview", "gpt-5-mini", "gpt-5.1", "o3-pro"),
        *("chatgpt-4o-latest", "gpt-4-0613", "gpt-4-32k", "gpt-4-1106-preview", "gpt-4-turbo-2024-04-09"),
        *("gpt-35-turbo-16k", "gpt-oss-safeguard-20b", "ft:gpt-4o-mini-2024-07-18:acme::x1"),
        *("ft:gpt-3.5-turbo-0125:acme:bot:x1", "ft:davinci-002:acme::x1", "ft:gpt-4:acme"),
    ],
)
def test_variants_agree_with_tiktoken(model):
    assert openai.encoding_of_variant(model) == tiktoken.model.encoding_name_for_model(model)


def test_a_fine_tuned_model_has_the_encoding_of_its_base():
    assert openai.encoding_of_variant("ft:gpt-4.1-2025-04-14:acme::x1") == "o200k_base"


@pytest.mark.parametrize("name", ["gpt-4-o", "gpt-4-1", "gpt-50", "o1-labs/model", "ft:", "ft:unknown:acme"])
def test_lookalikes_are_no_variants(name):
    assert openai.encoding_of_variant(name) is None


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("gtp2", "gpt2"),
        ("gpt4o", "gpt-4o"),
        ("GPT-4o", "gpt-4o"),
        ("gpt-4-o", "gpt-4o"),
        ("gpt 4o", "gpt-4o"),
        ("o200k", "o200k_base"),
        ("cl100k-base", "cl100k_base"),
        ("byte", "bytes"),
    ],
)
def test_a_near_miss_is_named_without_a_request(slip, meant, hub):
    with pytest.raises(NotFoundError) as failure:
        catalog.locate(slip)
    assert str(failure.value) == f"no tokenizer named {slip!r}; did you mean {meant!r}?"
    assert hub.requests == []


@pytest.mark.parametrize("name", ["gpt2-xl", "gpt2-large", "distilgpt2", "roberta-base", "t5-base", "ctrl"])
def test_hub_ids_without_an_owner_are_no_near_misses(name, hub):
    hub.publish(name, {"tokenizer.json": TOKENIZER_JSON})
    assert catalog.locate(name).kind == "hub"


def test_a_name_like_no_other_lists_what_names_there_are():
    with pytest.raises(NotFoundError, match=r"no tokenizer named 'zzzzzz'; pass a path, an encoding"):
        catalog.locate("zzzzzz")


def test_an_unreachable_hub_still_suggests(point_hub_at, dead_url):
    point_hub_at(dead_url)
    with pytest.raises(DownloadError, match=r"cannot download .* did you mean 'o200k_harmony'"):
        catalog.locate("harmony")


@pytest.mark.parametrize("name", ["tokenizer.json", "models/tokenizer.json", "a/b/c", "./absent", "a/../b"])
def test_a_missing_path_is_not_sent_to_the_hub(name, hub):
    with pytest.raises(NotFoundError, match="no file or folder at"):
        catalog.locate(name)
    assert hub.requests == []


@pytest.mark.parametrize("source", ["", None, 5, b"gpt2", "a\0b"])
def test_what_is_no_name_is_refused(source):
    with pytest.raises(InputError, match="is not a tokenizer's name or path"):
        catalog.locate(source)


@pytest.mark.parametrize("source", ["bytes", "o200k_base", "gpt-4o", "./tokenizer.json"])
def test_a_revision_outside_the_hub_is_an_error(source):
    with pytest.raises(InputError, match="only hub repositories have revisions"):
        catalog.locate(source, revision="main")


@pytest.mark.parametrize("revision", ["", "../other", "/main", "two words", 3])
def test_a_malformed_revision_is_an_error(revision):
    with pytest.raises(InputError, match="is not a branch, tag or commit"):
        catalog.locate("gpt2", revision=revision)


def test_finding_what_is_here_imports_nothing_heavy(hub):
    hub.publish("openai-community/gpt2", PAIR)
    piecework.fetch("gpt2")
    piecework.fetch("cl100k_base", from_file=vocab_file("cl100k_base.tiktoken"))
    write_files(Path(), {"tokenizer.json": TOKENIZER_JSON, "ranks": RANKS, **PAIR})
    script = """if True:
        import sys
        before = set(sys.modules)
        from piecework.catalog import locate
        for name in ["gpt2", "gpt-4", "bytes", ".", "tokenizer.json", "ranks", "merges.txt"]:
            locate(name)
        print(*set(sys.modules) - before)
    """
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"dataclasses", "piecework.spec", "json", "hashlib", "huggingface_hub", "urllib", "rich", "numpy"}
    assert "piecework.catalog" in imported.stdout.split()
    assert heavy.isdisjoint(imported.stdout.split())


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("claude-sonnet-4-5", "piecework budget -m"),
        ("Gemini-2.5-pro", "count_request"),
        ("https://huggingface.co/acme/model", "pass its hub ID"),
    ],
)
def test_a_name_that_no_download_could_serve_says_what_to_do(name, remedy, hub):
    with pytest.raises(NotFoundError, match=remedy):
        catalog.locate(name)
    assert hub.requests == []
