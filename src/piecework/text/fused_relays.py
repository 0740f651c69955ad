"""The decoders that follow a fuse. They see one token, the whole text, which reaches them in parts."""

from piecework.stages.growth import Cap
from piecework.text.token_relays import Relay, Run


class StripEnds(Relay):
    def __init__(self, char: str, left: int, right: int) -> None:
        self._char = char
        self._left = left
        self._right = right
        self._held = ""

    def push(self, token: str) -> list[str]:
        stripped = min(self._left, len(token) - len(token.lstrip(self._char)))
        self._left = self._left - stripped if stripped == len(token) else 0
        text = self._held + token[stripped:]
        sure = max(len(text) - self._right, len(text.rstrip(self._char)))
        self._held = text[sure:]
        return [text[:sure]]


class ReplaceLiteral(Relay):
    """Holds an ending that could be the start of `old`."""

    def __init__(self, old: str, new: str) -> None:
        self._old = old
        self._new = new
        self._held = ""

    def push(self, token: str) -> list[str]:
        text = self._held + token
        *done, rest = text.split(self._old)
        Cap("decoders", len(text)).check(len(done) * len(self._new))
        doubtful = range(max(len(rest) - len(self._old) + 1, 0), len(rest))
        sure = next((at for at in doubtful if self._old.startswith(rest[at:])), len(rest))
        self._held = rest[sure:]
        return [self._new.join([*done, rest[:sure]])]

    def flush(self) -> list[str]:
        return [self._held]


class HoldAll(Relay):
    """For decoders, such as a regex, whose result anywhere may depend on the text's end."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._parts: list[str] = []

    def push(self, token: str) -> list[str]:
        self._parts.append(token)
        return []

    def flush(self) -> list[str]:
        return [self._run(["".join(self._parts)])]
