"""The `tokenizer.ggml.*` entries of a GGUF file, checked, with llama.cpp's defaults for those it lacks."""

from typing import Any

from piecework.errors import UnsupportedError
from piecework.formats.gguf.added import read_added_tokens
from piecework.formats.json_fields import Fields, brief
from piecework.formats.scored_pieces import Pieces
from piecework.formats.sentencepiece_proto import NORMAL, UNUSED
from piecework.spec import Roles

PREFIX = "tokenizer.ggml."
ANY_LENGTH = 2**30
"""llama.cpp has no longest word."""


class Vocabulary:
    def __init__(self, fields: Fields, default_ids: dict[str, int]) -> None:
        self.fields = fields
        self._default_ids = default_ids
        # llama.cpp reads a token as a C string.
        texts = [
            text.partition("\0")[0] or f"[EMPTY_{id}]" for id, text in enumerate(self.array("tokens", str))
        ]
        scores = self.array("scores", float, int, default=[0.0] * len(texts))
        # Type 0, "undefined", is a token with no part to play.
        types = [kind or UNUSED for kind in self.array("token_type", int, default=[NORMAL] * len(texts))]
        self.pieces = Pieces(fields.file, texts, list(map(float, scores[: len(texts)])), types[: len(texts)])
        self.added = read_added_tokens(self.pieces, fields)
        self.roles = Roles(self.id("bos"), self.id("eos"), self.id("padding"))

    def flag(self, key: str, default: bool) -> bool:
        return self.fields.get(PREFIX + key, bool, default)

    def array(self, key: str, *kinds: type, default: list[Any] | None = None) -> list[Any]:
        values = self.fields.optional(PREFIX + key, list)
        if values is None:
            return self.fields.get(PREFIX + key, list) if default is None else default
        if values and type(values[0]) not in kinds:  # all the items of an array have one type
            raise self.fields.error(
                f"has {brief(values[0])} in {PREFIX}{key}, which must hold {kinds[0].__name__}"
            )
        return values

    def id(self, job: str) -> int | None:
        """As in llama.cpp, an ID that is out of range gives way to the default. Converters write -1."""
        choices = (self.fields.optional(f"{PREFIX}{job}_token_id", int), self._default_ids.get(job))
        return next((id for id in choices if id is not None and 0 <= id < len(self.pieces.texts)), None)

    def framing_id(self, job: str, by_default: bool) -> int | None:
        """The BOS or EOS, if `add_special` adds it."""
        return self.id(job) if self.flag(f"add_{job}_token", by_default) else None

    def prepend_scheme(self, default: str = "never") -> str:
        scheme = self.fields.get(PREFIX + "metaspace.prepend_scheme", str, default)
        if scheme not in ("never", "first", "always"):
            raise unsupported(self.fields, f"the prepend scheme {brief(scheme)}")
        return scheme


def unsupported(fields: Fields, what: str) -> UnsupportedError:
    return UnsupportedError(f"{fields.file}: Piecework cannot run {what}; pass the model's tokenizer.json")
