"""To and from SentencePiece's models, checked in sentencepiece and tokenizers."""

import io
import random
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from support import small
from support.conversions import PROSE, about, refusal, sample_texts
from support.data import vocab_file
from support.references import sentencepiece_message

import piecework
from piecework.saving import ConversionError

PLAIN = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
ITEMS = [*PROSE.split(), *"  ▁é😀\n", "<0x41>", "@@"]


def trained(**options):
    model = io.BytesIO()
    size = 45 + 256 * options.get("byte_fallback", False)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([PROSE] * 5),
        model_writer=model,
        **{"vocab_size": size, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2} | options,
    )
    Path("in.model").write_bytes(model.getvalue())
    return piecework.load("./in.model")


def processor(path):
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def texts():
    rng = random.Random(0)
    return [PROSE, *(small.random_text(rng, ITEMS, 10) for _ in range(150))]


def assert_same_model(before, after):
    for text in texts():
        ids = before.encode(text)
        assert after.encode(text) == ids
        assert after.decode(ids) == before.decode(ids)
    assert [getattr(after, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")] == [
        getattr(before, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")
    ]


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "char", "word"])
@pytest.mark.parametrize("options", [{}, PLAIN | {"user_defined_symbols": ["@@"], "pad_id": 3, "bos_id": -1}])
def test_a_model_comes_back_the_same(model_type, options):
    source = trained(model_type=model_type, **options)
    source.save("out.model")
    assert piecework.load("./out.model").fingerprint == source.fingerprint
    assert_same_model(processor("in.model"), processor("out.model"))


@pytest.mark.parametrize("name", ["mistral-v3/tokenizer.model", "t5-small/spiece.model"])
def test_a_real_model_comes_back_the_same(name):
    piecework.load(vocab_file(name)).save("out.model")
    assert_same_model(processor(vocab_file(name)), processor("out.model"))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True},
        {"remove_extra_whitespaces": True},
        {"remove_extra_whitespaces": True, "add_dummy_prefix": False},
        {"add_dummy_prefix": False, "user_defined_symbols": ["@@"]},
        {"treat_whitespace_as_suffix": True},
    ],
    ids=str,
)
def test_bpe_goes_to_json_and_back_exactly(options):
    trained(model_type="bpe", **PLAIN | options).save("out.json")
    before, after = processor("in.model"), tokenizers.Tokenizer.from_file("out.json")
    for text in texts():
        ids = before.encode(text)
        assert after.encode(text, add_special_tokens=False).ids == ids
        assert after.decode(ids, skip_special_tokens=False) == before.decode(ids)
    piecework.load("./out.json").save("back.model")
    back = processor("back.model")
    assert [back.encode(text) for text in texts()] == [before.encode(text) for text in texts()]


def assert_true_example(difference, source, written):
    assert list(difference.source_ids) == source(difference.text)
    assert list(difference.written_ids) == written(difference.text) != source(difference.text)


def in_tokenizers(path):
    reference = tokenizers.Tokenizer.from_file(str(path))
    return lambda text: reference.encode(text, add_special_tokens=False).ids


def test_tied_scores_need_consent():
    trained(model_type="bpe", **PLAIN)
    message = sentencepiece_message(Path("in.model").read_bytes())
    for piece in message.pieces:
        piece.score = -1
    Path("in.model").write_bytes(message.SerializeToString())
    saved = piecework.load("./in.model").save("out.json", allow_differences=True)
    assert_true_example(
        about(saved.differences, "tied"), processor("in.model").encode, in_tokenizers("out.json")
    )


def test_mistral_needs_consent_for_its_tied_runs_of_spaces():
    path = vocab_file("mistral-v1/tokenizer.model")
    (found,) = piecework.load(path).save("out.json", allow_differences=True).differences
    assert "14 tokens have tied scores" in found.cause
    before, after = processor(path), in_tokenizers("out.json")
    for text in sample_texts():
        assert after(text) == before.encode(text)


def test_t5_differs_in_its_sums_and_its_charsmap():
    path = vocab_file("t5-small/spiece.model")
    found = piecework.load(path).save("out.json", allow_differences=True).differences
    before, after = processor(path).encode, in_tokenizers("out.json")
    assert len(found) == 2
    assert_true_example(about(found, "32 bits"), before, after)
    assert_true_example(about(found, "charsmap"), before, after)
    assert after("  " + PROSE) == before("  " + PROSE)


def test_t5s_json_becomes_a_model():
    path = vocab_file("t5-small/tokenizer.json")
    found = piecework.load(path).save("out.model", allow_differences=True).differences
    before, after = in_tokenizers(path), processor("out.model")
    assert_true_example(about(found, "32 bits"), before, after.encode)
    assert after.encode(PROSE) == before(PROSE)
    assert (after.eos_id(), after.pad_id(), after.piece_to_id("<extra_id_0>")) == (1, 0, 32099)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model_type": "bpe", "user_defined_symbols": ["@@"]}, "'@@'"),
        ({"model_type": "unigram", "byte_fallback": True}, "byte piece"),
    ],
)
def test_pieces_that_tokenizers_treats_otherwise(options, words):
    found = about(trained(**PLAIN | options).save("out.json", allow_differences=True).differences, words)
    assert_true_example(found, processor("in.model").encode, in_tokenizers("out.json"))


def char_bpe(merges, unknown="<unk>", **parts):
    tokens = dict.fromkeys(["<unk>", "<s>", "</s>", *"abc▁", *map("".join, merges)])
    model = {"type": "BPE", "vocab": {token: id for id, token in enumerate(tokens)}, "merges": merges}
    escape = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    return {
        "model": model | {"unk_token": unknown, "fuse_unk": True},
        "added_tokens": [small.added_token(text, special=True) for text in ("<unk>", "<s>", "</s>")],
        "normalizer": escape,
        "decoder": escape | {"pattern": {"String": "▁"}, "content": " "},
    } | parts


def test_merges_become_scores_only_where_sentencepiece_agrees():
    accepted = 0
    for seed in range(25):
        rng = random.Random(seed)
        document = char_bpe(small.random_merges(rng, rng.choices("abc▁", k=30), 7))
        try:
            small.of_document(document).save(f"{seed}.model")
        except ConversionError:
            continue
        accepted += 1
        before, after = small.reference_of(document), processor(f"{seed}.model")
        for text in (small.random_text(rng, [*"abc x"], 12) for _ in range(200)):
            assert after.encode(text) == before.encode(text).ids
    assert 5 < accepted < 25


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            {"post_processor": {"type": "BertProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]}},
            "<s> TEXT </s>",
        ),
        ({"normalizer": {"type": "Lowercase"}}, "lowercase"),
        ({"pre_tokenizer": {"type": "Metaspace", "replacement": "▁"}}, "before every text"),
        ({"unknown": None}, "needs an unknown"),
        ({"decoder": None}, "decode to"),
    ],
)
def test_what_sentencepiece_lacks_needs_consent(parts, words):
    source = small.of_document(char_bpe([["a", "b"]], **parts))
    assert about(refusal(source, "out.model"), words)
    source.save("out.model", allow_differences=True)
    assert processor("out.model").encode("ab")[-1] == 7


def test_bytes_cannot_be_forced_into_a_model():
    with pytest.raises(piecework.PieceworkError, match="over characters"):
        piecework.load("bytes").save("out.model", allow_differences=True)
