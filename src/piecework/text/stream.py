"""Decode IDs as they arrive. Joined, the output is what `decode` gives for the same IDs."""

import operator
from collections.abc import Iterable

from piecework.engine.base import no_such_id, whole_numbers
from piecework.errors import InputError
from piecework.stages.decode import text_of
from piecework.text.stops import Stops
from piecework.text.utf8 import whole_length
from piecework.text.windows import SHORT, Windows, shared_length


class Stream:
    """Get one from `Tokenizer.stream`. It has state, so each text, or each thread, needs its own."""

    def __init__(
        self,
        windows: Windows,
        prompt: Iterable[int],
        stop: str | Iterable[str] | None,
        skip_missing: bool,
    ) -> None:
        self._windows, self._tokens = windows, windows.vocabulary.tokens
        self._skip_missing = skip_missing
        self._stops: Stops | None = None
        self._window = windows.start
        self._waiting: list[int] = []
        """The IDs after the window, whose text may still change."""
        self._of_prompt = ""
        """The text of the prompt's share of them."""
        for id in whole_numbers(prompt):
            self.push(id)
        if self._waiting:
            data = windows.rest(self._window, self._waiting)
            self._of_prompt = text_of(windows.steps, data[: whole_length(data)])
        self._stops = Stops.of(stop)

    @property
    def stopped(self) -> str | None:
        """The stop string that ended the text, if one did."""
        return self._stops.found if self._stops else None

    def push(self, id: int) -> str:
        """The text that is certain now that this ID has come: whole characters, or none."""
        if type(id) is not int:
            id = checked_id(id)
        if not self._waiting and (known := self._window.moves.get(id)):
            text, self._window = known
        else:
            text = self._decoded(id)
        return text if self._stops is None else self._stops.push(text)

    def flush(self) -> str:
        """Ends the text, and gives what was held back. The next `push` starts a new text, with no prompt."""
        windows = self._windows
        text = self._past_prompt(text_of(windows.steps, windows.rest(self._window, self._waiting)))
        self._window, self._waiting = windows.start, []
        return text if self._stops is None else self._stops.flush(text)

    def _decoded(self, id: int) -> str:
        if id in self._windows.skipped:
            return ""
        if not 0 <= id < len(self._tokens) or self._tokens[id] is None:
            if self._skip_missing and id >= 0:
                return ""
            raise no_such_id(id, len(self._tokens))
        self._waiting.append(id)
        # A long wait is looked at only when it has doubled, which keeps the time linear.
        due = (count := len(self._waiting)) <= SHORT or count.bit_count() == 1
        if not (due and (move := self._windows.after(self._window, self._waiting))):
            return ""
        text, self._window = move
        self._waiting.clear()
        return self._past_prompt(text) if self._of_prompt else text

    def _past_prompt(self, text: str) -> str:
        shared, self._of_prompt = shared_length(text, self._of_prompt), ""
        return text[shared:]


def checked_id(id: int) -> int:
    try:
        return operator.index(id)
    except TypeError:
        raise InputError(f"id={id!r:.40} is not a whole number; pass one ID at a time") from None
