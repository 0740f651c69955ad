import pytest
from support import makers
from support.data import vocab_file
from support.tiny_files import RANKS
from tiktoken_ext import openai_public

import piecework
from piecework.catalog.openai import ENCODINGS
from piecework.errors import FormatError, InputError
from piecework.formats.kinds import BOM
from piecework.formats.known_ranks import KNOWN, recognise
from piecework.formats.rank_file import read_encoding, read_rank_file
from piecework.formats.source import File
from piecework.formats.split_option import split_for
from piecework.spec import Framing, Roles, Slot
from piecework.spec.patterns import NAMED
from piecework.spec.steps import PatternSplit


def read(data, pattern="gpt2"):
    return read_rank_file(File("ranks", data), pattern=pattern)


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_facts_of_each_encoding_are_those_of_tiktoken(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: (url, expected_hash))
    theirs = openai_public.ENCODING_CONSTRUCTORS[name]()
    url, sha256 = theirs["mergeable_ranks"]
    assert url.endswith(f"/{ENCODINGS[name].name}")
    assert KNOWN[name].sha256 == sha256
    assert KNOWN[name].special_tokens() == theirs["special_tokens"]
    assert split_for(KNOWN[name].pattern) == split_for(theirs["pat_str"])


def test_no_encoding_of_tiktoken_is_missing():
    assert openai_public.ENCODING_CONSTRUCTORS.keys() == {*ENCODINGS, "gpt2"}


@pytest.mark.parametrize(
    "maker", [makers.LLAMA3, makers.LLAMA4, makers.QWEN, makers.QWEN35], ids=lambda maker: maker.file
)
def test_a_published_file_gets_the_settings_of_its_maker(maker):
    spec = read(vocab_file(maker.file).read_bytes(), pattern=None)
    assert {token.text: token.id for token in spec.added} == maker.special
    assert spec.splitters[0] == split_for(maker.pattern)
    opening = (Slot(maker.special[maker.first]),) if maker.first else ()
    assert spec.framing.single == (*opening, Slot())


def test_a_shared_file_is_the_base_encoding_unless_another_is_named():
    file = File("ranks", vocab_file("o200k_base.tiktoken").read_bytes())
    assert recognise(file.data) is KNOWN["o200k_base"]
    tokens = read_encoding(file, "o200k_harmony", pattern=None).tokens_by_id()
    assert (tokens[200006], tokens[200018], len(tokens)) == ("<|start|>", "<|endofprompt|>", 201088)


def test_a_published_file_is_known_after_an_editor_saved_it_and_may_take_another_pattern():
    saved = BOM + vocab_file("cl100k_base.tiktoken").read_bytes().replace(b"\n", b"\r\n").rstrip()
    spec = read(saved, pattern="qwen")
    assert (spec.splitters[0], len(spec.added)) == (PatternSplit(NAMED["qwen"]), 5)


def test_an_unknown_file_asks_for_a_pattern_and_gets_no_special_tokens():
    with pytest.raises(InputError, match=r"one of gpt2, cl100k.* with pattern="):
        read(RANKS, pattern=None)
    spec = read(RANKS)
    assert (spec.added, spec.framing) == ((), Framing())


def test_a_regex_drops_what_it_does_not_match_as_in_tiktoken(tmp_path):
    (tmp_path / "ranks").write_bytes(RANKS)
    assert piecework.load(tmp_path / "ranks", pattern="[a-c]+").encode("abc, ab!") == [257, 256]


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [
        ("cl100k_base", "did you mean 'cl100k'"),
        ("GPT-2", "did you mean 'gpt2'"),
        ("qwen3.5", "did you mean 'qwen35'"),
        ("Qwen-3.6", "did you mean 'qwen35'"),
        ("qwen2.5", "did you mean 'qwen'"),
        ("llama4", "did you mean 'o200k'"),
        ("kimi-k2", "did you mean 'kimi'"),
        *((name, "give a regex or one of") for name in ("", "qwen4", "llama2", "gpt4o", "Qwen/Qwen3.5-27B")),
    ],
)
def test_a_mistyped_pattern_name_is_not_taken_for_a_regex(pattern, remedy):
    with pytest.raises(InputError, match=remedy):
        read(RANKS, pattern)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"YWJj", "'YWJj' is not 'BASE64 RANK'"),
        (b"eHl6 258 1", "'eHl6 258 1' is not"),
        (b"eH!6 258", "'eH!6 258' is not"),
        (b"eHl6 many", "'eHl6 many' is not"),
        (b"eHl6 -1", "rank -1 is outside"),
        (b"eHl6 4294967296", "rank 4294967296 is outside"),
        (b"eHl6 25", "rank 25 appears twice"),
        (b"YWJj 258", "token 'abc' appears twice"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(FormatError, match=f"^ranks:259: {cause}"):
        read(RANKS + line)


def test_an_empty_token_keeps_its_id():
    assert read(RANKS + b"= 258\n").model.vocab[""] == 258


def test_every_single_byte_is_needed():
    with pytest.raises(FormatError, match="lacks 1 of the 256 single bytes, first 0x41"):
        read(RANKS.replace(b"QQ== 65\n", b""))


@pytest.mark.parametrize(
    ("file", "roles"),
    [("r50k_base.tiktoken", Roles(eos=50256)), ("llama3/tokenizer.model", Roles(128000, 128001, 128004))],
)
def test_a_published_file_has_its_roles(file, roles):
    assert read_rank_file(File(file, vocab_file(file).read_bytes()), pattern=None).roles == roles
