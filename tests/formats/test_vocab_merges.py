import json

import pytest
from support.data import vocab_file
from support.tiny_files import MERGES_TXT, VOCAB

from piecework.errors import FormatError, InputError, UnsupportedError
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.formats.vocab_merges import read_vocab_merges
from piecework.spec import AddedToken
from piecework.spec.patterns import NAMED
from piecework.spec.steps import PatternSplit


def read(vocab=VOCAB, merges=MERGES_TXT, pattern=None):
    return read_vocab_merges(vocab, "vocab.json", File("merges.txt", merges), pattern=pattern)


def published(name):
    return vocab_file(f"gpt2/{name}").read_bytes()


def test_the_pair_of_gpt2_is_its_tokenizer_json():
    pair = read(json.loads(published("vocab.json")), published("merges.txt"))
    whole, _ = read_files([File("", published("tokenizer.json"))], pattern=None, encoding=None)
    assert pair.model == whole.model
    assert pair.splitters == whole.splitters
    assert pair.added == (AddedToken("<|endoftext|>", 50256),)


def test_the_header_is_optional_and_a_hash_sign_is_no_comment():
    merges = b"# #\na b\nab c"
    assert read(VOCAB | {"##": 258}, merges).model.merges == (("#", "#"), ("a", "b"), ("ab", "c"))


def test_only_the_well_known_markers_are_special():
    spec = read(VOCAB | {"<mask>": 259, "<s>": 258, "<div>": 260})
    assert spec.added == (AddedToken("<s>", 258), AddedToken("<mask>", 259))


def test_the_pattern_is_that_of_gpt2_unless_another_is_given():
    assert read().splitters[0] == PatternSplit(NAMED["gpt2"])
    assert read(pattern="qwen").splitters[0] == PatternSplit(NAMED["qwen"])


@pytest.mark.parametrize("merge", [". Ċ", "( a", "a 1", "a Ġ", "1 .", "a '"])
def test_a_merge_that_gpt2_cannot_have_learned_asks_for_the_pattern(merge):
    vocab, merges = VOCAB | {merge.replace(" ", ""): 258}, MERGES_TXT + merge.encode()
    with pytest.raises(InputError, match=r"^merges\.txt .* merge 3 .* rules out GPT-2's; .* pattern="):
        read(vocab, merges)
    assert len(read(vocab, merges, pattern="qwen").model.merges) == 3


@pytest.mark.parametrize(
    ("merges", "cause"),
    [
        (b"a b\nab", ":2: 'ab' is not two tokens"),
        (b"a b c", ":1: 'a b c' is not two tokens"),
        (b"a b\n\xc4", " is not UTF-8 at byte 4"),
        (b"a b\nx y", ": merge 2 .* 'xy'"),
    ],
)
def test_a_bad_merge_is_named(merges, cause):
    with pytest.raises(FormatError, match=rf"^merges\.txt{cause}"):
        read(merges=merges)


@pytest.mark.parametrize("kept", [0, 25_000, 49_900])
def test_merges_cut_at_the_end_of_a_line_are_noticed(kept):
    merges = b"\n".join(published("merges.txt").split(b"\n")[: kept + 1])
    with pytest.raises(FormatError, match=f"ends after {kept:,} merges"):
        read(json.loads(published("vocab.json")), merges)


def test_tokens_added_by_hand_are_no_sign_of_a_cut():
    added = [*(f"<|extra_{number}|>" for number in range(99)), *("Ġ" * run for run in range(2, 32))]
    vocab = VOCAB | {token: id for id, token in enumerate(added, len(VOCAB))}
    assert read(vocab).model.vocab == vocab


@pytest.mark.parametrize(
    ("vocab", "sign"),
    [
        (VOCAB | {"a</w>": 258}, "ends of words"),
        ({"a": 0, "b": 1, "c": 2, "ab": 3, "abc": 4}, "byte alphabet"),
    ],
)
def test_character_bpe_is_refused(vocab, sign):
    with pytest.raises(UnsupportedError, match=sign):
        read(vocab)
