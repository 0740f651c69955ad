"""A trace holds every step, so there are two limits: on the text, and on what a tokenizer makes of it."""

from piecework.errors import LimitError

MAX_CHARACTERS = 10_000
_MAX_SIZE = 10_000_000
_SIZE_OF_A_RECORD = 16


class Allowance:
    """Counts what one trace records. Real vocabularies stay within it for any text that is short enough."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(
                f"a text of {len(text):,} characters is over the limit of {MAX_CHARACTERS:,} for explain; "
                "explain a part of it"
            )
        self._left = _MAX_SIZE

    def spend(self, recorded: str) -> None:
        self._left -= _SIZE_OF_A_RECORD + len(recorded)
        if self._left < 0:
            raise LimitError(
                f"this tokenizer's steps on this text are over the limit of {_MAX_SIZE:,} characters for "
                "explain; explain a shorter text"
            )
