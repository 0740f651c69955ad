"""`Tokenizer`: the public face of one Spec."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from piecework import engine
from piecework.errors import InputError
from piecework.results import Batch, Entry, Info, Piece

if TYPE_CHECKING:
    from piecework.stages.vocabulary import Vocabulary


class Tokenizer:
    """Turns text into IDs and back. Get one from `piecework.load`.

    It is immutable and picklable, and safe to share between threads and across `fork`.

    Two options recur. `add_special` adds the model's framing, such as BOS or `[CLS]`. `parse_special` lets
    text such as `<|endoftext|>` become that token; without it, such text is encoded like any other.
    """

    _engine: engine.Engine
    _name: str
    _files: tuple[str, ...]

    def __init__(self, runner: engine.Engine, name: str, files: tuple[str, ...] = ()) -> None:
        vars(self).update(_engine=runner, _name=name, _files=files)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot set {name!r}: a Tokenizer is immutable; pass options to each call")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tokenizer, (self._engine, self._name, self._files)

    def __repr__(self) -> str:
        return f"<Tokenizer {self._name!r}, {self.vocab_size:,} IDs>"

    @property
    def name(self) -> str:
        """The name or path that it was loaded by."""
        return self._name

    @property
    def vocab_size(self) -> int:
        """The highest ID plus one."""
        return self._engine.summary.vocab_size

    @property
    def fingerprint(self) -> str:
        """A SHA-256 of everything that affects IDs: equal fingerprints give equal IDs."""
        return self._engine.summary.fingerprint

    @property
    def special_tokens(self) -> dict[str, int]:
        return {token.text: token.id for token in self._engine.spec.added if token.special}

    def info(self) -> Info:
        """Where this tokenizer came from, what its stages are, and which of them run natively."""
        summary = self._engine.summary
        return Info(
            self._name,
            self._files,
            summary.format,
            summary.algorithm,
            summary.vocab_size,
            summary.fingerprint,
            self._engine.kernel,
            self._engine.stages(),
        )

    def encode(self, text: str, *, add_special: bool = False, parse_special: bool = False) -> list[int]:
        """The text's IDs. A large text is shared between threads; a lone surrogate counts as U+FFFD."""
        return self._engine.encode(text, add_special, parse_special)

    def count(self, text: str, *, add_special: bool = False, parse_special: bool = False) -> int:
        """`len(encode(text))`, without keeping the IDs."""
        return self._engine.count(text, add_special, parse_special)

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        add_special: bool = False,
        parse_special: bool = False,
        threads: int | None = None,
    ) -> Batch:
        """The IDs of many texts, on at most `threads` threads (default: every core we may use)."""
        return Batch(*self._engine.encode_batch(_rows(texts), add_special, parse_special, _threads(threads)))

    def count_batch(
        self,
        texts: Iterable[str],
        *,
        add_special: bool = False,
        parse_special: bool = False,
        threads: int | None = None,
    ) -> engine.Counts:
        """Each text's number of tokens, as an int64 array."""
        return self._engine.count_batch(_rows(texts), add_special, parse_special, _threads(threads))

    def pieces(self, text: str, *, add_special: bool = False, parse_special: bool = False) -> list[Piece]:
        """The same tokens as `encode`, each with its spelling, its bytes and its span in `text`."""
        return self._engine.pieces(text, add_special, parse_special)

    def decode(self, ids: Iterable[int], *, skip_special: bool = False) -> str:
        """The text that the IDs stand for. Bytes that are not UTF-8 become U+FFFD."""
        return self._engine.decode(ids, skip_special)

    def decode_bytes(self, ids: Iterable[int], *, skip_special: bool = False) -> bytes:
        """Like `decode`, but keeps every byte, including those of a character that is cut short."""
        return self._engine.decode_bytes(ids, skip_special)

    def decode_batch(self, rows: Iterable[Iterable[int]], *, skip_special: bool = False) -> list[str]:
        """`decode` for each row of a `Batch`, a list of lists or a two-dimensional array."""
        return [self._engine.decode(row, skip_special) for row in rows]

    def token_to_id(self, token: str) -> int | None:
        return self._vocabulary.id_of(token)

    def id_to_token(self, id: int) -> str | None:
        return self._vocabulary.token_of(id)

    def vocabulary(self) -> list[Entry]:
        """Every token, in order of ID."""
        return self._vocabulary.entries()

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return self._engine.pipeline.vocabulary


def _rows(texts: Iterable[str]) -> tuple[str, ...]:
    """A tuple, so that no other thread can change it under the kernels."""
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f"texts is one {type(texts).__name__}, but must be many strings; pass [text]")
    return tuple(texts)


def _threads(threads: int | None) -> int | None:
    if threads is not None and not (hasattr(threads, "__index__") and threads >= 1):
        raise InputError(
            f"threads={threads!r} must be a whole number from 1 up; leave it out to use every core"
        )
    return threads
