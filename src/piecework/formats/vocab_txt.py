"""BERT's vocab.txt: one token a line, numbered from zero, as tokenizers' BertWordPieceTokenizer runs it.

Lines lose their trailing whitespace, and of two that are alike the later has the ID. The file does not say
whether text is lowercased, so the caller does, unless the tokens leave no doubt.
"""

import re
from collections.abc import Mapping
from string import ascii_lowercase, ascii_uppercase

from piecework import unicode
from piecework.errors import FormatError, InputError, Remedy
from piecework.formats import framings
from piecework.formats.checks import check_id
from piecework.formats.kinds import BOM, DAMAGED
from piecework.formats.source import File
from piecework.spec import AddedToken, Framing, Roles, Spec
from piecework.spec.decoders import ReadPrefixes
from piecework.spec.models import WordPiece
from piecework.spec.steps import MapChars, Normalizer, Punctuation, SplitWhitespace, UnicodeForm

_MARKERS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_CAPITAL_OR_ACCENT = re.compile("[A-ZÀ-ÅÇ-ÏÑ-ÖÙ-Ýà-åç-ïñ-öù-ýЀ-ЯйΑ-Ω]")


def read_vocab_txt(
    file: File,
    *,
    lowercase: bool | None,
    strip_accents: bool | None = None,
    pad_chinese: bool = True,
    unknown: str = "[UNK]",
) -> Spec:
    vocab = _read_vocab(file)
    if unknown not in vocab:
        raise FormatError(f"{file.name} has no line {unknown:.60}, which a vocab.txt needs; {DAMAGED}")
    if lowercase is None:
        lowercase = _is_uncased(vocab, file.name)
    cls, sep = vocab.get("[CLS]"), vocab.get("[SEP]")
    markers = sorted((vocab[marker], marker) for marker in _MARKERS if marker in vocab)
    return Spec(
        WordPiece(vocab, vocab[unknown]),
        added=tuple(AddedToken(marker, id) for id, marker in markers),
        normalizers=bert_normalizers(lowercase, strip_accents, pad_chinese),
        splitters=(SplitWhitespace(), Punctuation()),
        framing=Framing() if cls is None or sep is None else framings.bert(cls, sep),
        decoders=(ReadPrefixes(),),
        roles=Roles(pad=vocab.get("[PAD]")),
    )


def bert_normalizers(
    lowercase: bool, strip_accents: bool | None, pad_chinese: bool
) -> tuple[Normalizer, ...]:
    """Unless `strip_accents` says otherwise, accents go when capitals do."""
    steps: list[Normalizer] = [MapChars("bert_clean")]
    if pad_chinese:
        steps.append(MapChars("pad_chinese"))
    if lowercase if strip_accents is None else strip_accents:
        steps += [UnicodeForm("NFD"), MapChars("strip_nonspacing_marks")]
    if lowercase:
        steps.append(MapChars("lowercase"))
    return tuple(steps)


def _read_vocab(file: File) -> dict[str, int]:
    data = file.data.removeprefix(BOM)
    try:
        lines = data.decode().removesuffix("\n").split("\n")
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise FormatError(f"{file.name}:{number}: the line is not UTF-8; {DAMAGED}") from error
    check_id(len(lines) - 1, lines[-1], file.name)
    whitespace = unicode.whitespace()
    return {line.rstrip(whitespace): id for id, line in enumerate(lines)}


def _is_uncased(vocab: Mapping[str, int], name: str) -> bool:
    """Cased if it has every capital. Uncased if it has every small letter, and no capital or accent."""
    if all(letter in vocab for letter in ascii_uppercase):
        return False
    words = "".join(token for token in vocab if token[:1] + token[-1:] not in ("[]", "<>"))
    if all(letter in vocab for letter in ascii_lowercase) and not _CAPITAL_OR_ACCENT.search(words):
        return True
    raise InputError(
        f"{name} does not record whether text is lowercased, and its tokens leave that open",
        Remedy("say which with", "lowercase", True),
        Remedy("with", "lowercase", False),
        "put its tokenizer_config.json beside it",
    )
