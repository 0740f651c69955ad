"""Decoders against their references, the cases where we keep text that they lose, and each token's bytes."""

import itertools
import random
from dataclasses import replace

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2
from support.data import vocab_file
from tokenizers import decoders

from piecework.errors import LimitError
from piecework.spec import AddedToken, Spec
from piecework.spec.decoders import (
    Ctc,
    ReadBytes,
    ReadByteTokens,
    ReadMetaspace,
    ReadPrefixes,
    ReadSentencePieces,
    ReadSuffixes,
    ReplaceInTokens,
    StripTokens,
)
from piecework.spec.models import MergeBpe, ScoreBpe, WordLevel, WordPiece
from piecework.spec.patterns import Pattern
from piecework.spec.steps import MapChars, Metaspace, Prepend, SentencePieceText, SpellBytes
from piecework.stages.pipeline import Pipeline

MODELS = ["t5-small/spiece.model", "xlm-roberta-base/sentencepiece.bpe.model", "mistral-v1/tokenizer.model"]


def numbered(tokens):
    return {token: id for id, token in enumerate(dict.fromkeys(tokens))}


def decoded(steps, tokens):
    vocab = numbered(tokens)
    pipeline = Pipeline(Spec(WordLevel(vocab), decoders=tuple(steps)))
    return pipeline.text_of(pipeline.decode(map(vocab.get, tokens), False))


@pytest.mark.parametrize("name", MODELS)
def test_sentencepieces_decoding(name):
    model = sentencepiece_model_pb2.ModelProto.FromString(vocab_file(name).read_bytes())
    space = next(piece for piece in model.pieces if piece.piece == "▁")
    kept = [piece for id, piece in enumerate(model.pieces) if id < 400 and piece != space] + [space]
    model.ClearField("pieces")
    model.pieces.extend(kept)
    vocab, rng = numbered(piece.piece for piece in kept), random.Random(name)
    control = [piece.piece for piece in kept if piece.type == piece.CONTROL]
    spec = Spec(
        ScoreBpe(vocab, (), vocab["<unk>"], model.trainer_spec.byte_fallback),
        tuple(AddedToken(text, vocab[text]) for text in [*control, "<unk>"]),
    )
    pool = [
        vocab["<unk>"],
        vocab["▁"],
        *(vocab[token] for token in ("<0xE2>", "<0x82>", "<0x20>") if token in vocab),
    ]
    for dummy, squeeze in itertools.product([False, True], repeat=2):
        model.normalizer_spec.add_dummy_prefix = dummy
        model.normalizer_spec.remove_extra_whitespaces = squeeze
        reference = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
        pipeline = Pipeline(replace(spec, decoders=(ReadSentencePieces(dummy, squeeze),)))
        for _ in range(500):
            ids = rng.choices(pool + rng.sample(range(3, len(vocab)), 3), k=rng.randrange(6))
            ids.insert(rng.choice([0, len(ids)]), vocab["<s>" if "<s>" in vocab else "</s>"])
            assert pipeline.text_of(pipeline.decode(ids, True)) == reference.decode(ids), ids


def test_a_control_token_that_is_shown_leaves_the_rest_as_it_was():
    spec = Spec(WordLevel(numbered(["<s>", "▁a"])), (AddedToken("<s>", 0),), decoders=(ReadSentencePieces(),))
    assert Pipeline(spec).decode([0, 1, 0, 1], False) == b"<s>a<s> a"


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        (ReadPrefixes(), decoders.WordPiece()),
        (Ctc(), decoders.CTC()),
        (ReadSuffixes(), decoders.BPEDecoder()),
        (StripTokens("a", 1, 1), decoders.Strip("a", 1, 1)),
    ],
)
def test_clean_up_and_marks(step, reference):
    tokens = [*".?!,|'", "##b", "n't", "'m", "'s", "'ve", "'re", "do not", "b ' c", "<pad>", "b</w>", "aabaa"]
    for row in itertools.product(tokens, repeat=2):
        assert decoded([step], row) == reference.decode(row)


@pytest.mark.parametrize(
    ("step", "tokens", "text"),
    [
        (ReadByteTokens(), ["<0x41>", "<0xE2>", "<0x82>"], "A\ufffd\ufffd"),
        (ReadBytes(), ["A", "â", "Ĥ"], "A\ufffd"),
        (ReadMetaspace(), ["▁▁a▁b", "▁c"], " a b c"),
        (StripTokens("a", 1, 2), ["a", "aa", "baaa"], "ba"),
    ],
)
def test_no_text_is_lost(step, tokens, text):
    assert decoded([step], tokens) == text


@pytest.mark.parametrize(
    "steps",
    [[ReplaceInTokens(Pattern("a"), "aa")] * 200, [ReadSuffixes("")] * 200, [Ctc(delimiter="")] * 200],
)
def test_runaway_growth_is_an_error(steps):
    with pytest.raises(LimitError, match="decoders grow"):
        decoded(steps, ["a", "aa"] * 50)


@pytest.mark.parametrize(
    ("spec", "token", "data"),
    [
        (Spec(WordLevel({}), splitters=(Metaspace(),)), "▁the", b" the"),
        (Spec(WordLevel({}), normalizers=(SentencePieceText(),)), "▁a▁", b" a "),
        (Spec(WordLevel({})), "▁<0xE2>", "▁<0xE2>".encode()),
        (Spec(WordLevel({})), "<0xE2>", b"<0xE2>"),
        (Spec(ScoreBpe({}, (), byte_fallback=True)), "<0xE2>", b"\xe2"),
        (Spec(WordPiece({})), "##ing", b"ing"),
        (Spec(WordPiece({})), "##", b"##"),
        (Spec(WordPiece({}), (AddedToken("##x", 0),)), "##x", b"##x"),
        (Spec(MergeBpe({}, suffix="</w>"), splitters=(SpellBytes(),)), "Ã©</w>", "é".encode()),
        (Spec(MergeBpe({}), normalizers=(SpellBytes(),)), "Ġa", b" a"),
    ],
)
def test_the_bytes_behind_a_token(spec, token, data):
    assert Pipeline(spec).vocabulary.data_of(token) == data


def test_a_normalized_added_token_gives_back_what_it_matched():
    token = AddedToken("<X>", 1, normalized=True)
    steps = (Prepend("▁"), MapChars("lowercase"))
    pipeline = Pipeline(Spec(WordLevel({"▁a": 0}), (token,), steps, decoders=(ReadMetaspace(),)))
    assert pipeline.encode("a▁<x>", True) == [0, 1]
    assert [pipeline.decode([0, 1], skip) for skip in (False, True)] == [b"a <x>", b"a"]
