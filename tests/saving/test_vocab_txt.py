"""WordPiece to vocab.txt."""

from pathlib import Path

import pytest
import tokenizers
from support import small
from support.conversions import about, refusal
from support.data import vocab_file

import piecework

TOKENS = ["[UNK]", "[CLS]", "[SEP]", "a", "##a", "A", "b"]


def wordpiece(tokens=TOKENS, model=(), **parts):
    vocab = {token: id for id, token in enumerate(tokens) if token}
    document = {
        "model": {"type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]", **dict(model)},
        "normalizer": {"type": "BertNormalizer", "lowercase": False},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece"},
    }
    return small.of_document(document | parts)


def test_bert_becomes_its_published_file():
    saved = piecework.load(vocab_file("bert-base-uncased/tokenizer.json")).save("vocab.txt")
    assert Path("vocab.txt").read_bytes() == vocab_file("bert-base-uncased/vocab.txt").read_bytes()
    assert saved.notes == ("a vocab.txt records no casing; load it with lowercase=True",)


def test_casing_and_special_tokens_are_notes():
    source = wordpiece(added_tokens=[small.added_token("<end>", special=True)])
    notes = source.save("vocab.txt").notes
    assert "lowercase=False" in notes[0]
    assert "'<end>'" in notes[1]
    theirs = tokenizers.BertWordPieceTokenizer("vocab.txt", lowercase=False)
    assert theirs.encode("Aaa b, c", add_special_tokens=False).ids == source.encode("Aaa b, c")
    assert theirs.token_to_id("<end>") == source.token_to_id("<end>")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pre_tokenizer": {"type": "WhitespaceSplit"}}, "BERT's steps"),
        ({"model": {"max_input_chars_per_word": 5}}, "not 5"),
        ({"added_tokens": [small.added_token("<think>")]}, "no longer found"),
    ],
)
def test_another_pipeline_needs_consent(options, words):
    source = wordpiece(**options)
    found = about(refusal(source, "vocab.txt"), words)
    source.save("vocab.txt", allow_differences=True)
    theirs = tokenizers.BertWordPieceTokenizer("vocab.txt", lowercase=False)
    assert theirs.encode(found.text, add_special_tokens=False).ids == list(found.written_ids)


def test_an_unused_id_gets_a_placeholder():
    source = wordpiece([*TOKENS, None, "c"])
    assert about(source.save("vocab.txt", allow_differences=True).differences, "<unused_7>")
    assert Path("vocab.txt").read_text().splitlines()[8] == "c"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tokens": [*TOKENS, "a\nb"]}, "line break"),
        ({"model": {"continuing_subword_prefix": "@@"}}, "'@@'"),
        ({"model": {"unk_token": "b"}}, "unknown token 'b'"),
    ],
)
def test_what_consent_cannot_mend(options, words):
    with pytest.raises(piecework.PieceworkError, match=words):
        wordpiece(**options).save("vocab.txt", allow_differences=True)
    assert not Path("vocab.txt").exists()
