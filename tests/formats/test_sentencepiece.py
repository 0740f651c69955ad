import io
import math
import random
import subprocess
import sys

import pytest
import sentencepiece
from conformance.checks import check_decoding, check_encoding
from conformance.traps import TRAPS, around
from hypothesis import given, settings
from hypothesis import strategies as st
from support.data import vocab_file
from support.references import SentencePiece, repaired, sentencepiece_message

import piecework
from piecework.errors import FormatError, PieceworkError, UnsupportedError
from piecework.extras import remedy
from piecework.formats.detect import read_files
from piecework.formats.source import File
from piecework.spec import Roles
from piecework.spec.steps import Prepend, Replace

SYMBOLS = ["<u>", "ﬁx", "▁of", "a+b"]
TEXTS = [repaired(text) for group in TRAPS.values() for text in group]
TEXTS += [text for symbol in (*SYMBOLS, "<c>", " of") for text in around(symbol)]
NEW_IN_UNICODE_17 = {"\ua7ce", "\U00011de0"}
PLAIN = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
OPTIONS = {
    "default": {},
    "plain": PLAIN,
    "plain without a prefix": PLAIN | {"add_dummy_prefix": False},
    "no prefix": {"add_dummy_prefix": False},
    "suffix": PLAIN | {"treat_whitespace_as_suffix": True},
    "bytes": PLAIN | {"byte_fallback": True},
    "other markers": {"bos_id": -1, "unk_id": 1, "pad_id": 0, "unk_surface": "?", "eos_piece": "[end]"},
}
CASES = [(kind, name) for kind in ("unigram", "bpe", "word", "char") for name in OPTIONS]
CASES.remove(("word", "bytes"))


def trained(kind, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for text in TEXTS[::2] if not NEW_IN_UNICODE_17 & set(text)),
        model_writer=model,
        model_type=kind,
        vocab_size=600,
        hard_vocab_limit=False,
        character_coverage=0.99,
        user_defined_symbols=SYMBOLS,
        control_symbols=["<c>"],
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def tiny():
    message = sentencepiece_message()
    message.pieces.add(piece="<unk>", type=2)
    for score, text in enumerate(["▁", "a", "b", "ab"]):
        message.pieces.add(piece=text, score=-score)
    message.trainer_spec.model_type = 1
    message.normalizer_spec.name = "identity"
    return message


def read(data):
    return read_files([File("some.model", data)], pattern=None, encoding=None)[0]


def check_model(path):
    tokenizer, reference = piecework.load(path), SentencePiece(path)
    assert tokenizer.special_tokens == reference.special
    check_encoding(tokenizer, reference, TEXTS[::3] + TEXTS[-66:])
    for ids in reference.encode_batch(TEXTS[::5], add_special=True, parse_special=True):
        check_decoding(tokenizer, reference, ids)


@pytest.mark.parametrize(("kind", "options"), CASES)
def test_a_model_runs_as_in_sentencepiece(tmp_path, kind, options):
    (tmp_path / "model").write_bytes(trained(kind, **OPTIONS[options]))
    check_model(tmp_path / "model")


@pytest.mark.parametrize("kind", ["unigram", "bpe", "char"])
def test_unused_pieces_are_never_emitted(tmp_path, kind):
    message, choose = sentencepiece_message(trained(kind, **PLAIN)), random.Random(0)
    for piece in message.pieces:
        if piece.type == piece.NORMAL and choose.random() < 0.3:
            piece.type = piece.UNUSED
    (tmp_path / "model").write_bytes(message.SerializeToString())
    check_model(tmp_path / "model")


def word_model(words):
    message = tiny()
    message.trainer_spec.model_type = message.trainer_spec.WORD
    for word in words:
        message.pieces.add(piece=f"▁{word}")
    return message.SerializeToString()


def test_a_word_model_may_be_large(tmp_path):
    (tmp_path / "model").write_bytes(word_model(f"(w{number})" for number in range(15_000)))
    texts = ["(w0) x y (w9999) (w14999)z (w7) (w15000) ?"]
    check_encoding(piecework.load(tmp_path / "model"), SentencePiece(tmp_path / "model"), texts)


def test_a_word_may_hold_characters_newer_than_the_references_know(tmp_path):
    (tmp_path / "model").write_bytes(word_model(["\ua7ce", "\u0295"]))
    texts = ["\ua7ce \ua7cf \u0295 \U000d0000 \ua7ce"]
    check_encoding(piecework.load(tmp_path / "model"), SentencePiece(tmp_path / "model"), texts)


def test_published_models_name_their_roles():
    mistral = read(vocab_file("mistral-v1/tokenizer.model").read_bytes())
    assert mistral.roles == Roles(bos=1, eos=2)
    assert list(map(type, mistral.normalizers)) == [Prepend, Replace]
    assert read(vocab_file("t5-small/spiece.model").read_bytes()).roles == Roles(eos=1, pad=0)


@pytest.mark.parametrize(
    ("part", "changes", "error", "message"),
    [
        (2, {"score": math.nan}, FormatError, r"piece 2 \('a'\) has the score nan"),
        (2, {"score": -math.inf}, FormatError, r"piece 2 \('a'\) has the score -inf"),
        (2, {"piece": ""}, FormatError, "piece 2 .* must have 1 to"),
        (2, {"piece": "a" * 8000}, FormatError, "piece 2 .* must have 1 to"),
        (2, {"piece": "ab"}, FormatError, "piece 2 .* appears again as piece 4"),
        (2, {"type": 2}, FormatError, "has 2 unknown pieces"),
        (0, {"type": 1}, FormatError, "has 0 unknown pieces"),
        (2, {"type": 6}, FormatError, "cannot have the byte 'a'"),
        ("trainer_spec", {"byte_fallback": True}, FormatError, "lacks the byte '<0x00>'"),
        ("normalizer_spec", {"precompiled_charsmap": b"\xff" * 40}, FormatError, "charsmap is damaged"),
        ("denormalizer_spec", {"precompiled_charsmap": b"x"}, UnsupportedError, "denormalization rules"),
    ],
)
def test_a_fault_is_named_with_its_place(part, changes, error, message):
    model = tiny()
    for name, value in changes.items():
        setattr(model.pieces[part] if isinstance(part, int) else getattr(model, part), name, value)
    with pytest.raises(error, match=rf"^some\.model.*{message}"):
        read(model.SerializeToString())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"\x02ab", b"\x02a\xff", "piece 4"),
        (b"\x12\x02\x18\x01", b"\x12\x02\x18\x09", "model_type 9"),
        (b"\x02ab", b"\x7fab", "piece 4 at byte 43 cannot be parsed"),
    ],
)
def test_a_fault_on_the_wire_is_named_too(old, new, message):
    with pytest.raises(PieceworkError, match=message):
        read(tiny().SerializeToString().replace(old, new))


def test_a_model_cut_anywhere_is_refused():
    data = tiny().SerializeToString()
    for size in range(len(data)):
        with pytest.raises(FormatError, match=r"^some\.model"):
            read(data[:size])


@settings(max_examples=300)
@given(at=st.integers(0, 70), junk=st.binary(min_size=1, max_size=4))
def test_damage_gives_a_tokenizer_or_a_one_line_error(at, junk):
    data = tiny().SerializeToString()
    try:
        assert read(data[:at] + junk + data[at + len(junk) :]).model.unknown is not None
    except PieceworkError as error:
        assert str(error).startswith("some.model") and "\n" not in str(error)  # noqa: PT017, PT018


def run_without(module, path):
    script = f"import sys; sys.modules[{module!r}] = None; from piecework.cli import main; main()"
    command = [sys.executable, "-c", script, "encode", "-t", path, "--text", "ab"]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_needs_protobuf_but_not_sentencepiece(tmp_path):
    (tmp_path / "model").write_bytes(tiny().SerializeToString())
    (line,) = run_without("google.protobuf", tmp_path / "model").stderr.splitlines()
    assert f"needs protobuf, which is not installed; {remedy('sentencepiece')}" in line
    assert run_without("sentencepiece", tmp_path / "model").stdout.split() == ["1", "4"]
