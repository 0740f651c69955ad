"""RWKV's tokenizer: the longest token that fits the text's bytes, again and again."""

import re

from piecework.formats.gguf.vocabulary import ANY_LENGTH, Vocabulary, unsupported
from piecework.formats.json_fields import Fields
from piecework.spec import Spec
from piecework.spec.alphabet import ALPHABET, spell
from piecework.spec.decoders import ReadBytes
from piecework.spec.models import WordPiece
from piecework.spec.steps import SpellBytes

_ESCAPE = re.compile(rb"\\(x[0-9a-f]{2}|.)", re.DOTALL)
_CONTROLS = {b"t": b"\t", b"n": b"\n", b"r": b"\r"}


def read_rwkv(fields: Fields) -> tuple[Vocabulary, Spec]:
    vocabulary = Vocabulary(fields, {})
    texts = vocabulary.pieces.texts
    vocab = {spell(_ESCAPE.sub(_unescaped, text.encode())): id for id, text in enumerate(texts)}
    if missing := [byte for byte, letter in enumerate(ALPHABET) if letter not in vocab]:
        raise unsupported(fields, f"an 'rwkv' vocabulary without the single byte 0x{missing[0]:02X}")
    model = WordPiece(vocab, prefix="", longest_word=ANY_LENGTH)
    return vocabulary, Spec(model, splitters=(SpellBytes(),), decoders=(ReadBytes(),))


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code[1:], 16)]) if len(code) > 1 else _CONTROLS.get(code, code)
