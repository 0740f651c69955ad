"""What an ID adds to a text, found by decoding it after a short window that stands for all that came before.

Decoders treat a text's opening apart, and look at most one token back. So once the opening is over, and no
decoder is in the middle of a match, one ordinary token (the anchor) can replace the past. Few windows remain,
and each remembers what an ID gave after it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from piecework.engine import Engine
from piecework.spec import decoders as d
from piecework.spec.patterns import Pattern
from piecework.stages.decode import decode, text_of
from piecework.stages.vocabulary import SPACE_MARKER, byte_of
from piecework.text.utf8 import whole_length

SHORT = 32
"""The most IDs that are decoded again at every push."""
_MOST_MOVES = 1 << 18
_ANCHORS_TRIED = 2000


class Window:
    __slots__ = ("ids", "moves", "sent", "unfinished")

    def __init__(self, ids: tuple[int, ...], sent: int, unfinished: bytes = b"") -> None:
        self.ids = ids
        self.sent = sent
        """How many bytes of their decoding are accounted for."""
        self.unfinished = unfinished
        """The start of a character, which comes before the other bytes."""
        self.moves: dict[int, tuple[str, Window]] = {}
        """The text that an ID adds, and the window after it."""


class Windows:
    """One tokenizer's. Its streams share them, from any thread: a race only finds a move twice."""

    def __init__(self, engine: Engine, skip_special: bool) -> None:
        self.vocabulary = engine.pipeline.vocabulary
        self.skipped = engine.pipeline.skippable if skip_special else frozenset()
        """These IDs must not be passed in, so that no window remembers them."""
        self.steps = steps = engine.spec.decoders
        fuse = next((at for at, step in enumerate(steps) if type(step) in (d.Fuse, d.ReadBytes)), len(steps))
        kinds = {type(step) for step in steps[:fuse]}
        self._fuse, self._decode = fuse, engine.decode_bytes
        self._suffixes, self._repeats = d.ReadSuffixes in kinds, d.Ctc in kinds
        self._pieces = d.ReadSentencePieces in kinds
        self._watched = [at for at in range(len(steps)) if _may_wait(steps, at, fuse)]
        tangled = ((self._repeats or self._pieces) and len(steps) > 1) or (
            self._suffixes
            and any(at >= fuse or d.ReadSuffixes in map(type, steps[:at]) for at in self._watched)
        )
        self.start = Window((), 0)
        self._known: dict[object, Window] = {}
        self._room = _MOST_MOVES
        self._anchor = () if tangled else self._find_anchor()
        looks_back = self._suffixes or self._repeats or not self._anchor
        self._middle = None if looks_back else Window(self._anchor, len(self._decode(self._anchor, False)))

    def after(self, window: Window, ids: list[int]) -> tuple[str, Window] | None:
        """The text that `ids` add for certain, and the next window. None if more IDs must come first."""
        both, following = [*window.ids, *ids], self._middle
        data = self._decode(both, False)
        if following is None or window.ids is not self._anchor or self._watched:
            if not self._anchor or self._waits(both) or (following := self._window(both)) is None:
                return None
            data = self._certain(both) if self._suffixes else data
        data = window.unfinished + data[window.sent :]
        if (whole := whole_length(data)) < len(data):
            cut = Window(following.ids, following.sent, data[whole:])
            following = self._known.setdefault((cut.ids, cut.unfinished), cut) if self._room > 0 else cut
        move = text_of(self.steps, data[:whole]), following
        if len(ids) == 1 and self._room > 0:
            self._room -= 1
            window.moves[ids[0]] = move
        return move

    def rest(self, window: Window, ids: list[int]) -> bytes:
        """The bytes that are left if the text ends with `ids`."""
        return window.unfinished + self._decode([*window.ids, *ids], False)[window.sent :]

    def token_bytes(self, id: int) -> bytes:
        if self._middle:
            return self.rest(self._middle, [id])
        return self.vocabulary.data_of(self.vocabulary.tokens[id] or "")

    def _find_anchor(self) -> tuple[int, ...]:
        tokens, special = self.vocabulary.tokens, self.vocabulary.special_ids
        for id in islice(
            (id for id, token in enumerate(tokens) if token and id not in special), _ANCHORS_TRIED
        ):
            data = self._decode([id], False)
            plain = data.isalnum() and byte_of(tokens[id] or "") is None and not self._waits([id])
            if plain and (not self._suffixes or self._decode([id, id], False) == 2 * data):
                return (id,)
        return ()

    def _window(self, ids: list[int]) -> Window | None:
        """The shortest that is known to stand for `ids`. None in a long opening."""
        if self._repeats:
            return self._shared((ids[-1],))
        if self._pieces:
            tokens, word = self._tokens(ids), SPACE_MARKER + "x"
            ended, more = (decode(self.steps, self.vocabulary, each) for each in (tokens, [*tokens, word]))
            return self._middle if more == ended + b" x" else self.start
        if self._certain(ids[:-1] if self._suffixes else ids):
            return self._middle or self._shared((*self._anchor, ids[-1]))
        return Window(tuple(ids), len(self._certain(ids))) if len(ids) <= SHORT else None

    def _shared(self, ids: tuple[int, ...]) -> Window:
        """After a suffix, only what is still owed matters: if the text ends, and if it goes on."""
        window = Window(ids, len(self._certain(ids)))
        key = (self.rest(window, []), self.rest(window, [*self._anchor])) if self._suffixes else ids
        return self._known.setdefault(key, window)

    def _certain(self, ids: Sequence[int]) -> bytes:
        data = self._decode(ids, False)
        if not self._suffixes:
            return data
        return data[: shared_length(data, self._decode([*ids, *self._anchor], False))]

    def _tokens(self, ids: list[int]) -> list[str]:
        return list(map(self.vocabulary.decodable, ids))

    def _waits(self, ids: list[int]) -> bool:
        """Whether a decoder may be in the middle of something that it will rewrite."""
        for at in self._watched:
            step, later, tokens = self.steps[at], self.steps[at + 1 :], self._tokens(ids)
            if at > self._fuse:
                if _ends_in_match(step, decode(self.steps[:at], self.vocabulary, tokens)):
                    return True
            elif at < self._fuse and not _blind_to_edges(later):
                # With steps before it, the last token may only become a byte token on the way.
                before = (*self.steps[:at], d.Fuse())
                ends = (decode(before, self.vocabulary, each)[-6:] for each in (tokens, tokens[-1:]))
                if any(byte_of(end.decode("latin-1")) is not None for end in ends):
                    return True
            elif whole_length(data := decode(self.steps[: at + 1], self.vocabulary, tokens)) < len(data):
                return True
        return False


def _may_wait(steps: tuple[d.Decoder, ...], at: int, fuse: int) -> bool:
    step, later = steps[at], steps[at + 1 :]
    if at > fuse:
        return step != d.Fuse() and not (isinstance(step, d.StripTokens) and not step.right)
    bytewise = all(
        each == d.Fuse() or (isinstance(each, d.StripTokens) and each.char.isascii()) for each in later
    )
    if step == d.ReadByteTokens():
        return not (bytewise and _blind_to_edges(later))
    return step == d.ReadBytes() and not bytewise


def _ends_in_match(step: d.Decoder, text: bytes) -> bool:
    """For a step that sees the whole text as one token."""
    match step:
        case d.StripTokens(char):
            return text.endswith(char.encode())
        case d.ReplaceInTokens(Pattern(old, "literal")) | d.ReadSuffixes(old) | d.ReadMetaspace(old) if old:
            return any(text.endswith(old[:length].encode()) for length in range(1, len(old)))
        case _:
            return step != d.ReadPrefixes(getattr(step, "prefix", ""), clean_up=False)


def _blind_to_edges(steps: tuple[d.Decoder, ...]) -> bool:
    """Whether these give the same text if a token reaches them as several."""
    for step in steps:
        match step:
            case d.Fuse():
                return True
            case d.ReplaceInTokens(Pattern(old, "literal")) | d.ReadMetaspace(old) if len(old) == 1:
                # A part that is replaced by nothing would still take the place of the first token.
                if isinstance(step, d.ReplaceInTokens) and not step.content:
                    return False
            case _:
                return False
    return True


def shared_length(left: Sequence[object], right: Sequence[object]) -> int:
    """How much both start with."""
    shorter = min(len(left), len(right))
    return next((at for at in range(shorter) if left[at] != right[at]), shorter)
