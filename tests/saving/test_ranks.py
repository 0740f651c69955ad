"""Between rank files and merges, checked in tiktoken and tokenizers."""

import base64
import json
import random
from pathlib import Path

import pytest
import tiktoken
import tokenizers
from support import small
from support.conversions import about, refusal, sample_texts
from support.data import vocab_file
from support.references import read_ranks

import piecework
from piecework.formats.writers.dialects import rewrite
from piecework.saving import ConversionError
from piecework.spec.alphabet import ALPHABET
from piecework.spec.patterns import CL100K, GPT2, Pattern


def encoding(path, pattern, special=None):
    ranks = read_ranks(Path(path))
    return tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special or {})


def write_ranks(tokens):
    listed = dict.fromkeys([*(bytes([byte]) for byte in range(256)), *tokens])
    Path("in.tiktoken").write_bytes(
        b"".join(b"%b %d\n" % (base64.b64encode(t), i) for i, t in enumerate(listed))
    )


def bpe(merges, more=(), **parts):
    tokens = dict.fromkeys([*ALPHABET, *more, *map("".join, merges)])
    model = {"type": "BPE", "vocab": {token: id for id, token in enumerate(tokens)}, "merges": merges}
    return small.of_document(small.document(model, **parts))


def test_cl100k_goes_to_json():
    path = vocab_file("cl100k_base.tiktoken")
    source = piecework.load(path)
    source.save("out.json")
    before = encoding(path, CL100K.source, source.special_tokens)
    after = tokenizers.Tokenizer.from_file("out.json")
    for text in [*sample_texts(), "a \n <|endofprompt|>1234567<|endoftext|> \n "]:
        ids = before.encode(text, allowed_special="all")
        assert after.encode(text).ids == ids
        assert after.decode(ids, skip_special_tokens=False) == text


def test_ranks_come_back_from_json_byte_for_byte():
    path = Path("in.tiktoken")
    path.write_bytes(b"".join(vocab_file("cl100k_base.tiktoken").read_bytes().splitlines(True)[:5000]))
    piecework.load(path, pattern="cl100k").save("out.json")
    assert "pattern='cl100k'" in piecework.load("./out.json").save("back.tiktoken").notes[0]
    assert Path("back.tiktoken").read_bytes() == path.read_bytes()


def test_gpt2_becomes_the_published_rank_file():
    saved = piecework.load(vocab_file("gpt2/tokenizer.json")).save("out.tiktoken")
    assert Path("out.tiktoken").read_bytes() == vocab_file("r50k_base.tiktoken").read_bytes()
    assert GPT2.source in saved.notes[0]
    assert '{"<|endoftext|>": 50256}' in saved.notes[1]


@pytest.mark.parametrize("seed", range(15))
def test_ranks_in_any_order_become_merges(seed):
    rng = random.Random(seed)
    write_ranks("".join(rng.choices("ab", k=rng.randint(2, 5))).encode() for _ in range(25))
    piecework.load("./in.tiktoken", pattern="gpt2").save("out.json")
    before, after = encoding("in.tiktoken", GPT2.source), tokenizers.Tokenizer.from_file("out.json")
    for text in (small.random_text(rng, [*"ab", "ab", " "], 12) for _ in range(100)):
        assert after.encode(text).ids == before.encode(text)


def test_merges_become_ranks_only_where_tiktoken_agrees():
    accepted = 0
    for seed in range(30):
        rng = random.Random(seed)
        model = small.byte_bpe(rng, "".join(rng.choices("abc", k=30)), 6, ignore_merges=seed % 2 == 0)
        try:
            small.of_document(small.document(model)).save(f"{seed}.tiktoken")
        except ConversionError:
            continue
        accepted += 1
        before, after = small.reference_of(small.document(model)), encoding(f"{seed}.tiktoken", GPT2.source)
        for text in (small.random_text(rng, [*"abc"], 12) for _ in range(200)):
            assert after.encode(text) == before.encode(text).ids
    assert 5 < accepted < 30


def test_ids_out_of_merge_order_need_consent_and_the_example_is_true():
    source = bpe([["a", "b"], ["b", "c"]], more=["bc", "ab"])
    found = about(refusal(source, "out.tiktoken"), "out of merge order")
    assert source.save("out.tiktoken", allow_differences=True).differences == (found,)
    assert encoding("out.tiktoken", GPT2.source).encode(found.text) == list(found.written_ids)
    assert source.encode(found.text) == list(found.source_ids) != list(found.written_ids)


def test_a_token_that_no_merge_makes_needs_consent():
    assert about(refusal(bpe([], more=["xyz"]), "out.tiktoken"), "never do").text == "xyz"


def test_a_normalizer_needs_consent():
    found = about(refusal(bpe([], normalizer={"type": "NFC"}), "out.tiktoken"), "NFC")
    assert len(found.written_ids) > len(found.source_ids)


def test_a_prefix_space_and_an_added_token_need_consent():
    source = bpe(
        [],
        pre_tokenizer=small.BYTE_LEVEL | {"add_prefix_space": True},
        added_tokens=[small.added_token("<think>")],
    )
    found = refusal(source, "out.tiktoken")
    assert about(found, "a space in front")
    assert about(found, "no longer found").source_ids == (256,)


def test_missing_bytes_are_added_with_consent():
    source = small.of_document(small.document(small.byte_bpe(random.Random(0), "", missing="q")))
    assert about(refusal(source, "out.tiktoken"), "256 bytes").text == "aqb"
    source.save("out.tiktoken", allow_differences=True)
    assert encoding("out.tiktoken", GPT2.source).encode("q") == [255]


def test_framing_is_a_note():
    assert "TEXT </s>" in piecework.load("byt5").save("out.tiktoken").notes[-1]
    assert encoding("out.tiktoken", r"[\s\S]+").encode("a") == [ord("a") + 3]


def test_text_between_matches_is_kept():
    split = {"type": "Split", "pattern": {"Regex": r"\d{1,2}"}, "behavior": "Isolated", "invert": False}
    steps = {"type": "Sequence", "pretokenizers": [split, small.BYTE_LEVEL | {"use_regex": False}]}
    source = bpe([["a", "1"], ["a", "b"], ["1", "1"]], pre_tokenizer=steps)
    pattern = source.save("out.tiktoken").notes[0].remedies[0].value
    assert encoding("out.tiktoken", pattern).encode("aba111 ab") == source.encode("aba111 ab")


def test_the_empty_token_survives():
    write_ranks([])
    Path("in.tiktoken").write_bytes(Path("in.tiktoken").read_bytes() + b"= 256\n")
    piecework.load("./in.tiktoken", pattern="gpt2").save("out.tiktoken")
    assert Path("out.tiktoken").read_bytes() == Path("in.tiktoken").read_bytes()


def test_tekken_goes_to_json():
    ranks = [*(bytes([byte]) for byte in range(256)), b"lo", b"low", b" low"]
    vocab = [
        {"rank": rank, "token_bytes": base64.b64encode(token).decode()} for rank, token in enumerate(ranks)
    ]
    config = {"pattern": r" ?\p{L}+|\p{N}{1,3}+|[\s\S]", "version": "v3", "num_vocab_tokens": len(ranks)}
    config |= {"default_vocab_size": len(ranks) + 30, "default_num_special_tokens": 30}
    Path("tekken.json").write_text(json.dumps({"config": config, "vocab": vocab}))
    source = piecework.load("./tekken.json")
    source.save("out.json")
    assert tokenizers.Tokenizer.from_file("out.json").encode("[INST]low low").ids == [1, 3, 287, 288]
    assert source.encode("[INST]low low", add_special=True, parse_special=True) == [1, 3, 287, 288]


def test_wordpiece_cannot_be_forced_into_ranks():
    with pytest.raises(piecework.PieceworkError, match="only byte-level BPE") as caught:
        piecework.load(vocab_file("bert-base-uncased/vocab.txt")).save("out.tiktoken", allow_differences=True)
    assert "allow_differences" not in str(caught.value)


TEXTS = ["12345 a\nb \n", "a\n\n", "x²\u200dy_z é\xe9", "aaaaab ab", "a.b\nc", "A~b|{a}"]
SHARED = [r"\p{N}{1,3}+", r"(?:a|b){1,2}+", r"a{2}?b", r"\s+$", r"^\w", r"\w+", r"[\w]+", r"[^\W\d]+", r"\W"]
SHARED += [
    r"\b\w",
    r"\B.",
    r"(?m:^.|.$)",
    r"(?m:a.+)",
    r"[a~|]+",
    r"\u00e9+",
    r"(?i)a+",
    r"a{1,2}?b",
    r"[]a]+",
]


def matches_in_tiktoken(pattern, text):
    """Every stretch of the text is a token, so each match is one."""
    stretches = {text[a:b].encode() for b in range(len(text) + 1) for a in range(b)}
    ranks = {token: id for id, token in enumerate(stretches | {bytes([byte]) for byte in range(256)})}
    runner = tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return [runner.decode([id]) for id in runner.encode(text)]


def matches_in_tokenizers(pattern, text):
    split = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "removed", invert=True)
    return [word for word, _ in split.pre_tokenize_str(text)]


@pytest.mark.parametrize("source", [*SHARED, r"\pL+", r"\xe9", r"\u{e9}", r"(?s:a.+)", r"(?P<x>a)b"])
def test_a_pattern_for_tiktoken_matches_alike_in_tokenizers(source):
    rewritten, gaps = rewrite(Pattern(source, "tiktoken"), "tokenizers")
    assert not gaps
    for text in TEXTS:
        assert matches_in_tokenizers(rewritten, text) == matches_in_tiktoken(source, text)


@pytest.mark.parametrize("source", [*SHARED, r".\Z", r"a{,2}b", r"\h+"])
def test_a_pattern_for_tokenizers_matches_alike_in_tiktoken(source):
    rewritten, gaps = rewrite(Pattern(source), "tiktoken")
    assert not gaps
    for text in TEXTS:
        assert matches_in_tiktoken(rewritten, text) == matches_in_tokenizers(source, text)


@pytest.mark.parametrize("source", [r"(?i:ss)|.", r"[[:alpha:]]+|.", r"a(?i)b|.", r"[a-z--b]+|."])
def test_a_pattern_with_no_exact_counterpart_needs_consent(source):
    write_ranks([])
    assert about(refusal(piecework.load("./in.tiktoken", pattern=source), "out.json"), "read differently")
