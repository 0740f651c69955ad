"""Decode IDs as they arrive. Joined, the output is what `decode` gives for the same IDs."""

import operator

from piecework.engine.base import no_such_id
from piecework.errors import InputError
from piecework.stages.decode import text_of
from piecework.stages.growth import Cap
from piecework.stages.pipeline import Pipeline
from piecework.text.relays import relays
from piecework.text.utf8 import WholeCharacters


class Stream:
    """Get one from `Tokenizer.stream`. It has state, so each text, or each thread, needs its own."""

    def __init__(self, pipeline: Pipeline, skip_special: bool) -> None:
        self._vocabulary = pipeline.vocabulary
        self._steps = pipeline.spec.decoders
        self._skipped = pipeline.skippable if skip_special else frozenset()
        self._start()

    def push(self, id: int) -> str:
        """The text that is certain now that this ID has come: whole characters, or none."""
        id, token = self._looked_up(id)
        if id in self._skipped:
            return ""
        self._received += len(token) + 1
        return text_of(self._steps, self._characters.push(self._relayed([token], last=False)))

    def flush(self) -> str:
        """Ends the text, and gives what was held back. The next `push` starts a new text."""
        data = self._characters.push(self._relayed([], last=True)) + self._characters.flush()
        self._start()
        return text_of(self._steps, data)

    def _start(self) -> None:
        self._relays = list(relays(self._steps, self._vocabulary))
        self._characters = WholeCharacters()
        self._received = 0

    def _relayed(self, parts: list[str], *, last: bool) -> bytes:
        cap = Cap("decoders", self._received)
        for relay in self._relays:
            parts = [part for given in parts for part in relay.push(given)] + (relay.flush() if last else [])
            cap.check(sum(map(len, parts)))
        return "".join(parts).encode("utf-8", "surrogateescape")

    def _looked_up(self, id: int) -> tuple[int, str]:
        try:
            id = operator.index(id)
        except TypeError:
            raise InputError(f"id={id!r:.40} is not a whole number; push one ID at a time") from None
        if self._vocabulary.token_of(id) is None:
            raise no_such_id(id, len(self._vocabulary.tokens))
        return id, self._vocabulary.decodable(id)
