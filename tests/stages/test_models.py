"""Random small models against tokenizers and SentencePiece, and the real ones on their own files."""

import json
import random
from array import array

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as pb2
from support.data import vocab_file
from tokenizers import models as reference

from piecework.errors import InputError
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram, WordLevel, WordPiece, byte_token
from piecework.stages.segment import segmenter

Kind = pb2.ModelProto.SentencePiece
LETTERS = "aaabbcé中"
BYTES = [byte_token(byte) for byte in range(256)]
MODELS = 150


def spelled(rng, longest, letters=LETTERS):
    return "".join(rng.choices(letters, k=rng.randint(1, longest)))


def words(rng, *more):
    return [spelled(rng, 12, [*LETTERS, *more]) for _ in range(25)]


def numbered(tokens):
    return {token: id for id, token in enumerate(dict.fromkeys(tokens))}


def some(rng, items, share):
    return [item for item in dict.fromkeys(items) if rng.random() < share]


def ids(segment, word):
    return [part.id for part in segment(word)]


def assert_agrees_with_tokenizers(model, theirs, texts):
    segment = segmenter(model)
    for word in texts:
        assert ids(segment, word) == [token.id for token in theirs.tokenize(word)], (word, model)


def test_merge_bpe_agrees_with_tokenizers():
    for rng in map(random.Random, range(3 * MODELS)):
        prefix, suffix = rng.choice(["", "", "##", "a"]), rng.choice(["", "", "</w>", "b"])
        characters = [a + char + b for char in LETTERS for a in ("", prefix) for b in ("", suffix)]
        in_text = map(byte_token, (LETTERS + prefix + suffix).encode())
        tokens = ["<unk>", *some(rng, characters, 0.75), *some(rng, in_text, 0.8)]
        merges = []
        for _ in range(rng.randrange(40)):
            left, right = rng.choices(tokens, k=2)
            if right.startswith(prefix):
                merges.append((left, right))
                tokens.append(left + right[len(prefix) :])
        merges = rng.sample(merges * 2, len(merges)) if rng.random() < 0.5 else merges
        vocab = numbered([*tokens, spelled(rng, 3)])
        whole, known, fuse, fallback = (rng.random() < share for share in (0.3, 0.7, 0.5, 0.5))
        theirs = reference.BPE(
            vocab,
            merges,
            continuing_subword_prefix=prefix,
            end_of_word_suffix=suffix,
            fuse_unk=fuse,
            byte_fallback=fallback,
            ignore_merges=whole,
            **({"unk_token": "<unk>"} if known else {}),
        )
        model = MergeBpe(vocab, tuple(merges), whole, 0 if known else None, fuse, fallback, prefix, suffix)
        assert_agrees_with_tokenizers(model, theirs, [*words(rng), *vocab])


def unigram_of_json(pieces, unknown, fallback=False):
    vocab = {token: id for id, (token, _) in enumerate(pieces)}
    scores = tuple(score for _, score in pieces)
    return Unigram(vocab, scores, unknown, min(scores) - 10, fallback)


def random_score(rng):
    """A way to draw scores: with many ties, with sums that round, or positive, so that unknowns can win."""
    return rng.choice(
        [
            lambda: float(rng.randint(-3, 0)),
            lambda: rng.choice([0.0, -0.0, 1.0, -1.0]),
            lambda: rng.randint(-9, -1) / 10,
            lambda: rng.uniform(-12, -1),
            lambda: rng.uniform(25, 40),
        ]
    )


def test_unigram_agrees_with_tokenizers():
    for rng in map(random.Random, range(2 * MODELS)):
        score = random_score(rng)
        tokens = ["<unk>", *(spelled(rng, 3) for _ in range(14)), *some(rng, BYTES[0x61:], 0.9)]
        pieces, fallback = [(token, score()) for token in tokens], rng.random() < 0.5
        theirs = reference.Unigram(pieces, 0, fallback)
        assert_agrees_with_tokenizers(unigram_of_json(pieces, 0, fallback), theirs, words(rng, "<unk>"))


def test_wordpiece_and_word_level_agree_with_tokenizers():
    for rng in map(random.Random, range(MODELS)):
        prefix, longest = rng.choice(["##", "", "a"]), rng.choice([100, 5, 0])
        vocab = numbered(["[UNK]", *(rng.choice(["", prefix]) + spelled(rng, 2) for _ in range(40))])
        texts = [*words(rng, prefix or "a"), *vocab]
        theirs = reference.WordPiece(
            vocab, unk_token="[UNK]", continuing_subword_prefix=prefix, max_input_chars_per_word=longest
        )
        assert_agrees_with_tokenizers(WordPiece(vocab, 0, prefix, longest), theirs, texts)
        assert_agrees_with_tokenizers(WordLevel(vocab, 0), reference.WordLevel(vocab, "[UNK]"), texts)


def proto_of(algorithm, pieces, fallback=False):
    proto = pb2.ModelProto()
    proto.trainer_spec.model_type = getattr(pb2.TrainerSpec, algorithm)
    proto.trainer_spec.byte_fallback = fallback
    in_bytes = [(token, 0, Kind.BYTE) for token in BYTES if fallback]
    for token, score, kind in [("<unk>", 0, Kind.UNKNOWN), *pieces, *in_bytes]:
        proto.pieces.add(piece=token, score=score, type=kind)
    return proto


def model_of(proto):
    def of_kind(*kinds):
        return tuple(id for id, piece in enumerate(proto.pieces) if piece.type in kinds)

    vocab = numbered(piece.piece for piece in proto.pieces)
    scores = tuple(piece.score for piece in proto.pieces)
    (unknown,), fallback = of_kind(Kind.UNKNOWN), proto.trainer_spec.byte_fallback
    hidden, unused = of_kind(Kind.UNKNOWN, Kind.CONTROL, Kind.BYTE), of_kind(Kind.UNUSED)
    if proto.trainer_spec.model_type == pb2.TrainerSpec.BPE:
        return ScoreBpe(vocab, scores, unknown, fallback, hidden, unused)
    lowest = array("f", [min(scores[id] for id in of_kind(Kind.NORMAL)) - 10])[0]
    return Unigram(vocab, scores, unknown, lowest, fallback, hidden + unused, single_precision=True)


def assert_agrees_with_sentencepiece(proto, texts):
    proto.normalizer_spec.Clear()
    proto.normalizer_spec.add_dummy_prefix = proto.normalizer_spec.remove_extra_whitespaces = False
    theirs = sentencepiece.SentencePieceProcessor(model_proto=proto.SerializeToString())
    segment = segmenter(model_of(proto))
    for word in texts:
        assert ids(segment, word) == theirs.encode(word), (word[:80], str(proto.pieces[:25]))


@pytest.mark.parametrize("algorithm", ["BPE", "UNIGRAM"])
def test_scored_models_agree_with_sentencepiece(algorithm):
    kinds = [Kind.NORMAL] * 5 + [Kind.UNUSED, Kind.CONTROL]
    for rng in map(random.Random, range(2 * MODELS)):
        score = random_score(rng)
        tokens = numbered(spelled(rng, 3) for _ in range(24))
        pieces = [(token, score(), rng.choice(kinds) if id else Kind.NORMAL) for token, id in tokens.items()]
        assert_agrees_with_sentencepiece(proto_of(algorithm, pieces, rng.random() < 0.4), words(rng, "<unk>"))


def test_large_sums_are_rounded_and_reset_as_in_sentencepiece():
    for rng in map(random.Random, range(60)):
        unit = rng.choice([-3000, -700, 3000])
        tokens = numbered(spelled(rng, 4, "ab") for _ in range(20))
        pieces = [(token, unit * len(token) + rng.uniform(-0.02, 0.02), Kind.NORMAL) for token in tokens]
        assert_agrees_with_sentencepiece(proto_of("UNIGRAM", pieces), [spelled(rng, 600, "ab")])


def test_a_deep_chain_of_unused_tokens_is_taken_apart_as_in_sentencepiece():
    chain = [("b" + "a" * length, -length, Kind.UNUSED) for length in range(1, 110)]
    proto = proto_of("BPE", [("a", 0, Kind.NORMAL), ("b", 0, Kind.NORMAL), *chain])
    assert_agrees_with_sentencepiece(proto, ["b" + "a" * length for length in range(98, 110)])


REAL_WORDS = [
    "▁no▁88888",
    "▁Tokenizers▁split▁unbelievably▁long▁words,▁don't▁they?",
    "▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁▁if▁x:\n\treturn▁<s>▁<unk>▁<0x41>",
    "▁Größe▁नमस्ते▁今日は晴れ𠜎𠜱▁🙂🫠",
    *(char * length for char in "a.-0" for length in (7, 33, 100)),
]


@pytest.mark.parametrize(
    "file",
    ["t5-small/spiece.model", "xlm-roberta-base/sentencepiece.bpe.model", "mistral-v1/tokenizer.model"],
)
def test_real_sentencepiece_models(file):
    proto = pb2.ModelProto.FromString(vocab_file(file).read_bytes())
    # Enough text for a Unigram's sum to pass the point of reset.
    assert_agrees_with_sentencepiece(proto, [*REAL_WORDS, "".join(REAL_WORDS) * 50])


@pytest.mark.parametrize("name", ["t5-small", "xlm-roberta-base"])
def test_real_unigrams_of_tokenizers(name):
    found = json.loads(vocab_file(f"{name}/tokenizer.json").read_bytes())["model"]
    pieces, unknown = list(map(tuple, found["vocab"])), found["unk_id"]
    theirs, segment = reference.Unigram(pieces, unknown, False), segmenter(unigram_of_json(pieces, unknown))
    for word in REAL_WORDS:
        assert ids(segment, word) == [token.id for token in theirs.tokenize(word)], word


def test_a_pending_unknown_follows_fallback_bytes_but_keeps_its_span():
    model = MergeBpe(numbered(["?", "a", "<0x62>"]), unknown=0, byte_fallback=True)
    assert segmenter(model)("xba") == [(2, 1, 2), (0, 0, 1), (1, 2, 3)]


def test_unigram_needs_no_unknown_for_text_that_longer_tokens_cover():
    assert ids(segmenter(Unigram(numbered(["cat", "s"]), (-1, -1))), "cats") == [0, 1]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Unigram(numbered(["cat", "s"]), (-1, -1)), r"no token covers '!' \(U\+0021\) in 'cats!'"),
        (WordPiece(numbered(["cat", "##s"])), "'cats!' has no token that fits at '!'"),
        (WordPiece(numbered(["cats!"]), longest_word=4), "'cats!' is over the limit of 4 characters"),
        (WordLevel(numbered(["cat"])), "'cats!' is not in the vocabulary"),
    ],
)
def test_uncovered_text_is_an_error_without_an_unknown_token(model, message):
    with pytest.raises(InputError, match=message):
        segmenter(model)("cats!")


@pytest.mark.parametrize(
    "model",
    [
        MergeBpe(numbered(["a", "aa"]), (("a", "a"),)),
        ScoreBpe(numbered(["a", "aa"]), (-1, -1)),
        Unigram(numbered(["a", "aa"]), (-1, -1)),
        WordPiece(numbered(["a", "aa"]), prefix="", longest_word=10**6),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_long_run(model):
    assert ids(segmenter(model), "a" * 40_000) == [1] * 20_000
