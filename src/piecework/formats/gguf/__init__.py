"""The tokenizer in a GGUF file, as llama.cpp runs it: its SPM, BPE, WPM, UGM and RWKV kinds."""

from collections.abc import Callable
from dataclasses import replace

from piecework.errors import FormatError, UnsupportedError
from piecework.formats import framings
from piecework.formats.chat_templates import chat_of, gguf_templates, spelled
from piecework.formats.gguf.bpe import read_bpe
from piecework.formats.gguf.metadata import read_metadata
from piecework.formats.gguf.rwkv import read_rwkv
from piecework.formats.gguf.vocabulary import ANY_LENGTH, PREFIX, Vocabulary, unsupported
from piecework.formats.json_fields import Fields, brief
from piecework.formats.scored_pieces import MARKER, UNKNOWN_PENALTY, checked_charsmap, single
from piecework.formats.sentencepiece_proto import BYTE, CONTROL, UNKNOWN, USER_DEFINED
from piecework.formats.source import File
from piecework.spec import Framing, Spec
from piecework.spec.decoders import ReadPrefixes, ReadSentencePieces
from piecework.spec.models import ScoreBpe, Unigram, WordPiece, byte_token
from piecework.spec.patterns import Pattern
from piecework.spec.steps import (
    MapChars,
    Metaspace,
    Normalizer,
    Prepend,
    Punctuation,
    Replace,
    SentencePieceText,
    SplitWhitespace,
    UnicodeForm,
)

_Reader = Callable[[Fields], tuple[Vocabulary, Spec]]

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
    if kind in _REFUSED:
        raise UnsupportedError(
            f"{file.name}: Piecework cannot run the tokenizer model {kind!r}, which {_REFUSED[kind]}; "
            "use llama.cpp"
        )
    if kind not in _KINDS:
        raise unsupported(fields, f"the tokenizer model {brief(kind)}")
    vocabulary, spec = _KINDS[kind](fields)
    spec = replace(spec, added=vocabulary.added, roles=vocabulary.roles)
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
    if prefixed and vocabulary.prepend_scheme() == "first":
        return replace(spec, splitters=(Metaspace(prepend="first", split=False),))
    escape = Replace(Pattern(" ", "literal"), MARKER)
    return replace(spec, normalizers=(Prepend(MARKER), escape) if prefixed else (escape,))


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
        WordPiece(vocab, vocabulary.id("unknown"), longest_word=ANY_LENGTH),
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


def _framing(vocabulary: Vocabulary, *, bos: bool = False, eos: bool = False) -> Framing:
    return framings.each_text(vocabulary.framing_id("bos", bos), vocabulary.framing_id("eos", eos))


def _with_ids(read: Callable[[Vocabulary], Spec], **default_ids: int) -> _Reader:
    def reader(fields: Fields) -> tuple[Vocabulary, Spec]:
        vocabulary = Vocabulary(fields, default_ids)
        return vocabulary, read(vocabulary)

    return reader


_KINDS: dict[str, _Reader] = {
    "llama": _with_ids(_spm, unknown=0, bos=1, eos=2),
    "bert": _with_ids(_wpm, padding=0, unknown=100, bos=101, seperator=102),
    "t5": _with_ids(_ugm, padding=0, eos=1, unknown=2),
    "rwkv": read_rwkv,
    **dict.fromkeys(["gpt2", "gemma4", "whitespace"], read_bpe),
}
_REFUSED = {
    **dict.fromkeys(["plamo2", "plamo3"], "is a Unigram that settles ties from the end of the text"),
    "hybriddna": "cuts tagged DNA into k-mers by rules of its own",
    "test": "hashes text in place of tokenizing it",
}
