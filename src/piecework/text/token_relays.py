"""The decoders, a token at a time, up to the one that fuses the tokens.

A relay passes on what no later token can change, and holds the rest. What a decoder does to one token is
left to `stages.decode`; only what it remembers between tokens is here.
"""

from collections.abc import Callable
from dataclasses import replace

from piecework.spec.decoders import Decoder, ReadSentencePieces
from piecework.stages.decode import decode
from piecework.stages.vocabulary import Vocabulary, byte_of
from piecework.text.utf8 import WholeCharacters, escaped

Run = Callable[[list[str]], str]
"""Runs one decoder on some tokens, and joins the result."""


def runner(steps: tuple[Decoder, ...], vocabulary: Vocabulary) -> Run:
    return lambda tokens: escaped(decode(steps, vocabulary, tokens))


class Relay:
    """On its own, it passes everything on unchanged."""

    def push(self, token: str) -> list[str]:
        return [token]

    def flush(self) -> list[str]:
        return []


class EachToken(Relay):
    """For a decoder that looks no further than whether a token is the first."""

    def __init__(self, run: Run, *, first_differs: bool) -> None:
        self._run = run
        self._first_differs = first_differs
        self._before: list[str] = []

    def push(self, token: str) -> list[str]:
        text = self._run([*self._before, token])
        self._before = [""] if self._first_differs else []
        return [text]


class LastDiffers(Relay):
    """With `in_parts`, what a token gives whether or not it is the last goes ahead of the rest."""

    def __init__(self, run: Run, *, in_parts: bool) -> None:
        self._run = run
        self._in_parts = in_parts
        self._if_more: list[str] = []
        self._if_last: list[str] = []

    def push(self, token: str) -> list[str]:
        ready, more, last = self._if_more, self._run([token, ""]), self._run([token])
        if more == last:
            self._if_more, self._if_last = [], []
            return [*ready, more]
        sure = _common_start(more, last) if self._in_parts else ""
        self._if_more, self._if_last = [more[len(sure) :]], [last[len(sure) :]]
        return [*ready, sure] if sure else ready

    def flush(self) -> list[str]:
        return self._if_last


def _common_start(one: str, other: str) -> str:
    while not other.startswith(one):
        one = one[:-1]
    return one


class WithoutRepeats(Relay):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._previous: str | None = None

    def push(self, token: str) -> list[str]:
        text = "" if token == self._previous else self._run([token])
        self._previous = token
        return [text] if text else []


class SentencePieces(Relay):
    def __init__(self, step: ReadSentencePieces, vocabulary: Vocabulary) -> None:
        self._step = step
        self._vocabulary = vocabulary
        self._run = runner((step,), vocabulary)
        self._after_opening = runner((replace(step, dummy_space=False, squeeze_spaces=False),), vocabulary)

    def push(self, token: str) -> list[str]:
        text, id = self._run([token]), self._vocabulary.id_of(token)
        unknown = id is not None and id == self._vocabulary.unknown_id
        control = id in self._vocabulary.special_ids and not unknown
        if not control and (text or not (unknown or self._step.squeeze_spaces)):
            self._run = self._after_opening
        return [text]


class ByteRuns(Relay):
    """A run of byte tokens is one token if it is all valid, and else one a character.

    That is known only when the run ends, so it is held until then unless it may go `in_parts`.
    """

    def __init__(self, *, in_parts: bool) -> None:
        self._in_parts = in_parts
        self._characters = WholeCharacters()
        self._held = bytearray()

    def push(self, token: str) -> list[str]:
        if (byte := byte_of(token)) is None:
            return [*self.flush(), token]
        if self._in_parts:
            return list(escaped(self._characters.push(bytes([byte]))))
        self._held.append(byte)
        return []

    def flush(self) -> list[str]:
        data = bytes(self._held) + self._characters.flush()
        self._held.clear()
        try:
            return [data.decode()] if data else []
        except UnicodeDecodeError:
            return list(escaped(data))


class LooseBytes(Relay):
    """Passes each token's bytes on at once, even half a character."""

    def __init__(self, bytes_of: Callable[[str], bytes]) -> None:
        self._bytes_of = bytes_of

    def push(self, token: str) -> list[str]:
        return [escaped(self._bytes_of(token))]


class Reassembled(Relay):
    """Puts loose bytes together again, for decoders that must see whole characters."""

    def __init__(self) -> None:
        self._characters = WholeCharacters()

    def push(self, token: str) -> list[str]:
        return [escaped(self._characters.push(token.encode("utf-8", "surrogateescape")))]

    def flush(self) -> list[str]:
        return [escaped(self._characters.flush())]
