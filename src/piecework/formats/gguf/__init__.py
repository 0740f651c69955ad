"""The tokenizer in a GGUF file, as llama.cpp runs it: its SPM, BPE, WPM and UGM kinds."""

from collections.abc import Callable
from dataclasses import replace

from piecework.errors import FormatError, UnsupportedError
from piecework.formats import framings
from piecework.formats.chat_templates import chat_of, gguf_templates, spelled
from piecework.formats.checks import check_merges
from piecework.formats.gguf.metadata import read_metadata
from piecework.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from piecework.formats.gguf.vocabulary import PREFIX, Vocabulary
from piecework.formats.json_fields import Fields, brief
from piecework.formats.scored_pieces import MARKER, UNKNOWN_PENALTY, checked_charsmap, single
from piecework.formats.sentencepiece_proto import BYTE, CONTROL, UNKNOWN, USER_DEFINED
from piecework.formats.source import File
from piecework.spec import Framing, Spec
from piecework.spec.decoders import ReadBytes, ReadPrefixes, ReadSentencePieces
from piecework.spec.models import MergeBpe, ScoreBpe, Unigram, WordPiece, byte_token
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    MapChars,
    Metaspace,
    Normalizer,
    Prepend,
    Punctuation,
    Replace,
    SentencePieceText,
    SpellBytes,
    SplitWhitespace,
    UnicodeForm,
)

_ANY_LENGTH = 2**30
_HANGUL_TO_INITIALS = [
    Replace(Pattern(f"[{chr(first)}-{chr(first + 587)}]"), chr(initial))
    for initial, first in enumerate(range(0xAC00, 0xD7A4, 588), 0x1100)
]
"""llama.cpp strips accents by keeping the first character of a decomposition, even of a Korean syllable."""


def read_gguf(file: File) -> Spec:
    fields = Fields(read_metadata(file), file.name)
    kind = fields.get(PREFIX + "model", str, "none")
    if kind in ("none", "no_vocab"):
        raise FormatError(
            f"{file.name} holds no tokenizer; pass the model's main GGUF file, or its first part"
        )
    if kind not in _KINDS:
        raise _unsupported(fields, f"the tokenizer model {brief(kind)}")
    read, default_ids = _KINDS[kind]
    pre = PRE_TOKENIZERS.get(fields.get(PREFIX + "pre", str, "")) if kind == "gpt2" else None
    if pre and not pre.has_default_bos:
        default_ids = {"eos": default_ids["eos"]}
    vocabulary = Vocabulary(fields, default_ids)
    spec = replace(read(vocabulary), added=vocabulary.added, roles=vocabulary.roles)
    if not (templates := gguf_templates(fields)):
        return spec
    jobs = {"bos_token": "bos", "eos_token": "eos", "unk_token": "unknown", "pad_token": "padding"}
    tokens = spelled(spec, {key: vocabulary.id(job) for key, job in jobs.items()})
    return replace(spec, chat=chat_of(templates, tokens))


def _spm(vocabulary: Vocabulary) -> Spec:
    pieces = vocabulary.pieces
    model = ScoreBpe(
        pieces.vocab,
        pieces.scores,
        vocabulary.id("unknown"),
        byte_fallback=all(byte_token(byte) in pieces.vocab for byte in range(256)),
        hidden=pieces.of_type(UNKNOWN, CONTROL, BYTE),
    )
    prefixed = vocabulary.flag("add_space_prefix", True)
    spec = Spec(model, framing=_framing(vocabulary, bos=True), decoders=(ReadSentencePieces(prefixed),))
    if prefixed and _prepend_scheme(vocabulary) == "first":
        return replace(spec, splitters=(Metaspace(prepend="first", split=False),))
    escape = Replace(Pattern(" ", "literal"), MARKER)
    return replace(spec, normalizers=(Prepend(MARKER), escape) if prefixed else (escape,))


def _bpe(vocabulary: Vocabulary) -> Spec:
    fields, vocab = vocabulary.fields, vocabulary.pieces.vocab
    name = fields.get(PREFIX + "pre", str, "") or "default"
    if not (pre := PRE_TOKENIZERS.get(name)):
        raise _unsupported(fields, f"the pre-tokenizer {brief(name)}")
    if (scheme := _prepend_scheme(vocabulary)) != "never":
        raise _unsupported(fields, f"BPE with the prepend scheme {brief(scheme)}")
    halves = ((line[:1], *line[1:].partition(" ")) for line in vocabulary.array("merges", str))
    pairs = dict.fromkeys((first + rest, right) for first, rest, _, right in halves)  # a repeat has no effect
    return Spec(
        MergeBpe(vocab, check_merges(pairs, vocab, fields.file), whole_words=pre.whole_words),
        splitters=(*pre.splitters, SpellBytes()),
        framing=_framing(vocabulary, bos=pre.adds_bos),
        decoders=(ReadBytes(),),
    )


def _wpm(vocabulary: Vocabulary) -> Spec:
    """The file marks the starts of words. Its tokens get back the spelling that they had in vocab.txt."""
    added = {token.text for token in vocabulary.added}

    def respelled(text: str) -> str:
        if text in added or (text[0], text[-1]) == ("[", "]"):
            return text
        return text[1:] if text[0] == MARKER and text != MARKER else "##" + text

    # llama.cpp ends a word at these three, where BERT's cleaning would delete them.
    steps: list[Normalizer] = [Replace(Pattern(space, "literal"), " ") for space in "\v\f\x85"]
    steps += [MapChars("bert_clean"), MapChars("pad_chinese")]
    lowercase = vocabulary.flag("normalizer.lowercase", True)
    if vocabulary.flag("normalizer.strip_accents", lowercase):
        steps = [*_HANGUL_TO_INITIALS, *steps, UnicodeForm("NFD"), MapChars("strip_marks")]
    if lowercase:
        steps.append(MapChars("lowercase"))
    vocab = {respelled(text): id for text, id in vocabulary.pieces.vocab.items()}
    cls, sep = vocabulary.id("bos"), vocabulary.id("seperator")  # the format's own spelling
    return Spec(
        WordPiece(vocab, vocabulary.id("unknown"), longest_word=_ANY_LENGTH),
        normalizers=tuple(steps),
        splitters=(SplitWhitespace(), Punctuation()),
        framing=Framing() if cls is None or sep is None else framings.bert(cls, sep),
        decoders=(ReadPrefixes(),),
    )


def _ugm(vocabulary: Vocabulary) -> Spec:
    pieces = vocabulary.pieces
    scores = [
        0.0 if kind == USER_DEFINED else score
        for score, kind in zip(pieces.scores, pieces.types, strict=True)
    ]
    model = Unigram(
        pieces.vocab,
        tuple(scores),
        vocabulary.id("unknown"),
        single(pieces.worst_score() - UNKNOWN_PENALTY),
        hidden=pieces.of_type(UNKNOWN, CONTROL, BYTE),
    )
    table = bytes(byte & 0xFF for byte in vocabulary.array("precompiled_charsmap", int, default=[]))
    squeezes = vocabulary.flag("remove_extra_whitespaces", False)
    prefixed = squeezes or vocabulary.flag("add_space_prefix", False)
    step = SentencePieceText(
        checked_charsmap(table, pieces.name),
        squeeze_spaces=squeezes,
        dummy_space="before" if prefixed else "none",
    )
    return Spec(
        model,
        normalizers=(UnicodeForm("NFC"), step) if vocabulary.flag("normalizer.nfc", False) else (step,),
        framing=_framing(vocabulary, eos=True),
        decoders=(ReadSentencePieces(prefixed, squeezes),),
    )


def _prepend_scheme(vocabulary: Vocabulary) -> str:
    scheme = vocabulary.fields.get(PREFIX + "metaspace.prepend_scheme", str, "never")
    if scheme not in ("never", "first", "always"):
        raise _unsupported(vocabulary.fields, f"the prepend scheme {brief(scheme)}")
    return scheme


def _framing(vocabulary: Vocabulary, *, bos: bool = False, eos: bool = False) -> Framing:
    return framings.each_text(vocabulary.framing_id("bos", bos), vocabulary.framing_id("eos", eos))


def _unsupported(fields: Fields, what: str) -> UnsupportedError:
    return UnsupportedError(f"{fields.file}: Piecework cannot run {what}; pass the model's tokenizer.json")


_KINDS: dict[str, tuple[Callable[[Vocabulary], Spec], dict[str, int]]] = {
    "llama": (_spm, {"unknown": 0, "bos": 1, "eos": 2}),
    "gpt2": (_bpe, {"bos": 11, "eos": 11}),
    "bert": (_wpm, {"padding": 0, "unknown": 100, "bos": 101, "seperator": 102}),
    "t5": (_ugm, {"padding": 0, "eos": 1, "unknown": 2}),
}
