"""Look tokens up by ID and by spelling, and say which bytes each stands for."""

from functools import cached_property

from piecework.results import Entry
from piecework.spec import Spec
from piecework.spec.alphabet import unspell
from piecework.spec.decoders import ReadBytes
from piecework.spec.steps import SpellBytes
from piecework.stages.segment import producible


class Vocabulary:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._added = {token.text: token for token in spec.added}
        self._byte_level = SpellBytes() in spec.splitters or ReadBytes() in spec.decoders
        self.tokens = spec.tokens_by_id()
        self.special_ids = spec.special_ids()

    def id_of(self, token: str) -> int | None:
        added = self._added.get(token)
        return added.id if added else self._spec.model.vocab.get(token)

    def token_of(self, id: int) -> str | None:
        return self.tokens[id] if 0 <= id < len(self.tokens) else None

    def data_of(self, token: str) -> bytes:
        spelled = unspell(token) if self._byte_level and token not in self._literal else None
        return token.encode() if spelled is None else spelled

    def entries(self) -> list[Entry]:
        return [
            Entry(
                id,
                token,
                self.data_of(token),
                "special" if id in self.special_ids else "added" if token in self._added else "normal",
            )
            for id, token in enumerate(self.tokens)
            if token is not None
        ]

    @cached_property
    def _literal(self) -> set[str]:
        """Added tokens are text, not spelled bytes: `café` must not decode as `caf` and a stray byte."""
        doubtful = {text for text in self._added if not text.isascii()}
        return doubtful - producible(self._spec.model, doubtful)
