"""From tokens back to bytes, and from those to text.

The steps work on strings. A byte that is not part of a character travels through them as a lone surrogate
(Python's "surrogateescape"), so that none is lost.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

from piecework.spec.decoders import (
    Ctc,
    Decoder,
    Fuse,
    ReadBytes,
    ReadByteTokens,
    ReadMetaspace,
    ReadPrefixes,
    ReadSentencePieces,
    ReadSuffixes,
    ReplaceInTokens,
    StripTokens,
)
from piecework.stages import matching
from piecework.stages.growth import Cap
from piecework.stages.vocabulary import SPACE_MARKER, Vocabulary, byte_of

_BAD_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")
_CLEAN_UPS = [
    *((" " + mark, mark) for mark in ".?!,"),
    (" ' ", "'"),
    *((" " + ending, ending) for ending in ("n't", "'m")),
    (" do not", " don't"),
    *((" " + ending, ending) for ending in ("'s", "'ve", "'re")),
]


def decode(steps: tuple[Decoder, ...], vocabulary: Vocabulary, tokens: Iterable[str]) -> bytes:
    if not steps:
        return " ".join(tokens).encode()
    parts = list(tokens)
    cap = Cap("decoders", _spelled_length(steps, vocabulary, parts) + len(parts))
    for step in steps:
        rewritten, parts, length = apply_decoder(step, vocabulary, parts, cap), [], 0
        for part in rewritten:
            cap.check(length := length + len(part))
            parts.append(part)
    return "".join(parts).encode("utf-8", "surrogateescape")


def _spelled_length(steps: tuple[Decoder, ...], vocabulary: Vocabulary, tokens: list[str]) -> int:
    """SentencePiece's text for the unknown token is a second spelling of it, and so is no growth."""
    length = sum(map(len, tokens))
    for step in steps:
        if isinstance(step, ReadSentencePieces) and vocabulary.unknown_id is not None:
            return length + len(step.unknown_text) * tokens.count(vocabulary.decodable(vocabulary.unknown_id))
    return length


def text_of(steps: tuple[Decoder, ...], data: bytes) -> str:
    """With byte tokens each bad byte is a U+FFFD. Otherwise a character that is cut short is just one."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        by_token = any(isinstance(step, ReadByteTokens | ReadSentencePieces) for step in steps)
        if by_token and ReadBytes() not in steps:
            return _escaped(data).translate(_BAD_BYTES)
        return data.decode("utf-8", "replace")


def apply_decoder(step: Decoder, vocabulary: Vocabulary, tokens: list[str], cap: Cap) -> Iterable[str]:
    match step:
        case ReadBytes():
            return [_escaped(b"".join(map(vocabulary.unspelled, tokens)))]
        case ReadByteTokens():
            return _read_byte_tokens(tokens)
        case Fuse():
            return ["".join(tokens)]
        case ReplaceInTokens():
            return (_replace(step, token, cap) for token in tokens)
        case StripTokens():
            return (_strip(step, token) for token in tokens)
        case ReadMetaspace(marker, prepended):
            # tokenizers deletes every marker in the first token, and real spaces with them.
            first = [token.removeprefix(marker) if prepended else token for token in tokens[:1]]
            return (token.replace(marker, " ") for token in first + tokens[1:])
        case ReadPrefixes(prefix, clean_up):
            rest = (token[len(prefix) :] if token.startswith(prefix) else " " + token for token in tokens[1:])
            return (_cleaned(token) if clean_up else token for token in (*tokens[:1], *rest))
        case ReadSuffixes(suffix):
            return (token.replace(suffix, " " * (at < len(tokens))) for at, token in enumerate(tokens, 1))
        case Ctc(pad, delimiter, clean_up):
            heard = (token.replace(pad, "") for token, _ in groupby(tokens))
            return filter(
                None, (_cleaned(each).replace(delimiter, " ") if clean_up else each for each in heard)
            )
        case ReadSentencePieces():
            return _read_sentencepieces(step, vocabulary, tokens)


def _escaped(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _read_byte_tokens(tokens: list[str]) -> Iterator[str]:
    for are_bytes, run in groupby(tokens, lambda token: byte_of(token) is not None):
        if not are_bytes:
            yield from run
            continue
        data = bytes(byte_of(token) or 0 for token in run)
        try:
            yield data.decode()
        except UnicodeDecodeError:
            yield from _escaped(data)  # later steps see each bad byte as a token, as in tokenizers


def _replace(step: ReplaceInTokens, token: str, cap: Cap) -> str:
    if step.pattern.dialect == "literal" and step.pattern.source not in token:
        return token
    edits = ((start, end, step.content) for start, end in matching.find(step.pattern, token))
    parts: list[str] = []
    done = 0
    for start, end, content in cap.checked(edits, len(token)):
        parts += token[done:start], content
        done = end
    return "".join(parts) + token[done:]


def _strip(step: StripTokens, token: str) -> str:
    token = token[min(step.left, len(token) - len(token.lstrip(step.char))) :]
    return token[: max(len(token) - step.right, len(token.rstrip(step.char)))]


def _cleaned(token: str) -> str:
    if " " in token:
        for old, new in _CLEAN_UPS:
            token = token.replace(old, new)
    return token


def _read_sentencepieces(
    step: ReadSentencePieces, vocabulary: Vocabulary, tokens: list[str]
) -> Iterator[str]:
    """SentencePiece hides control tokens, so the text around them is as if they were not there."""
    opening = step.dummy_space or step.squeeze_spaces
    for token in tokens:
        id = vocabulary.id_of(token)
        if id == vocabulary.unknown_id:
            text = step.unknown_text
        elif id in vocabulary.special_ids:
            yield token
            continue
        elif vocabulary.has_byte_tokens and (byte := byte_of(token)) is not None:
            text = _escaped(bytes([byte]))
        else:
            text = (token.removeprefix(SPACE_MARKER) if opening else token).replace(SPACE_MARKER, " ")
            opening = opening and step.squeeze_spaces
        opening = opening and not text
        yield text
