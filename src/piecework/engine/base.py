"""An engine that runs every stage in Python. The native engine overrides what it can do faster."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from piecework.engine.templates import Rows, Template, fill
from piecework.errors import InputError, LimitError
from piecework.lazy import lazy

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from piecework.engine.packed import Packed
    from piecework.engine.tokens import Reading, Tokens
    from piecework.results import Piece, Stage
    from piecework.spec import Spec
    from piecework.stages.guard import Guard
    from piecework.stages.pipeline import Pipeline

T = TypeVar("T")
Counts: TypeAlias = "NDArray[np.int64]"

LONGEST_UNCUT = 1 << 28
"""In characters. The kernels have the same limit."""


class Summary(NamedTuple):
    """What can be told about a tokenizer without building its Spec."""

    format: str
    algorithm: str
    vocab_size: int
    fingerprint: str
    eos_id: int | None
    pad_id: int
    single: Template
    pair: Template

    @staticmethod
    def of(spec: Spec, format: str, fingerprint: str | None = None) -> Summary:
        from piecework.spec import codec
        from piecework.stages.describe import algorithm

        roles = spec.known_roles()
        pad_id = next(id for id in (roles.pad, roles.eos, 0) if id is not None)
        single, pair = (
            [(slot.id, slot.second, slot.type_id) for slot in template]
            for template in (spec.framing.single, spec.framing.pair)
        )
        return Summary(
            format,
            algorithm(spec),
            spec.id_limit(),
            fingerprint or codec.fingerprint(spec),
            roles.eos,
            pad_id,
            single,
            pair,
        )


class Engine:
    kernel = "python"

    def __init__(self, summary: Summary, spec: Spec) -> None:
        self.summary = summary
        self._spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        from piecework.engine import unpickle

        return unpickle, (self._dumped_spec(), self.summary.format)

    @property
    def spec(self) -> Spec:
        return self._spec

    @lazy
    def pipeline(self) -> Pipeline:
        from piecework.stages.pipeline import Pipeline

        return Pipeline(self.spec)

    def stages(self) -> tuple[Stage, ...]:
        from piecework.results import Stage
        from piecework.stages.describe import stages

        return tuple(
            Stage(role, text, self._is_native(role, place)) for role, place, text in stages(self.spec)
        )

    def encode(self, text: str, add_special: bool, parse_special: bool) -> list[int]:
        ids = self._unframed(check_text(text), parse_special)
        return fill(self.summary.single, [ids]) if add_special else ids

    def short_encoder(self) -> Callable[[str], list[int] | None]:
        """A quicker `encode` with no options. It gives None for a text that it does not take."""
        return lambda text: None

    def count(self, text: str, add_special: bool, parse_special: bool) -> int:
        return len(self.encode(text, add_special, parse_special))

    def encode_batch(
        self, texts: Sequence[str], add_special: bool, parse_special: bool, threads: int | None
    ) -> Rows:
        import numpy as np

        rows = list(_by_row(lambda text: self.encode(text, add_special, parse_special), check_texts(texts)))
        starts = np.fromiter(accumulate(map(len, rows), initial=0), np.int64)
        return np.fromiter(chain.from_iterable(rows), np.uint32), starts

    def count_batch(
        self, texts: Sequence[str], add_special: bool, parse_special: bool, threads: int | None
    ) -> Counts:
        import numpy as np

        counts = _by_row(lambda text: self.count(text, add_special, parse_special), check_texts(texts))
        return np.fromiter(counts, np.int64)

    def pieces(self, texts: Sequence[str], add_special: bool, parse_special: bool) -> list[Piece]:
        return self.pipeline.pieces(texts, add_special, parse_special)

    def tokens(self, texts: Sequence[str], reading: Reading) -> Tokens:
        """What `encode_batch` lays out in rows."""
        from piecework.engine.tokens import Tokens

        if not reading.spans:
            return Tokens(*self.encode_batch(texts, False, reading.parse_special, reading.threads))
        return self._staged_tokens(check_texts(texts), range(len(texts)), reading)

    def last_cut(self, text: str | Packed, parse_special: bool) -> int:
        """The last place where `encode_part` may end and the next one continue, or zero."""
        return 0

    def encode_part(
        self, text: str | Packed, carried: float | None, parse_special: bool, threads: int | None
    ) -> tuple[NDArray[np.uint32], float]:
        """The unframed IDs of a text that ends at a cut, and the sum of scores to carry over it.

        That is NaN if it is unknown. `carried` is the sum from the part before, or None for the first.
        """
        texts = (text,) if isinstance(text, str) else text
        return self.encode_batch(texts, False, parse_special, threads)[0], float("nan")

    def guarded_spans(self, text: str, trust: bytes, guard: Guard | None) -> Sequence[int]:
        """Each token's ID, start and end, one after another. With no guard, every added token matches."""
        pieces = guard.pieces(text, trust) if guard else self.pipeline.unframed_pieces(text, True)
        return [number for id, _, _, start, end in pieces for number in (id, start, end)]

    def decode(self, ids: Iterable[int], skip_special: bool) -> str:
        return self.pipeline.text_of(self.decode_bytes(ids, skip_special))

    def decode_bytes(self, ids: Iterable[int], skip_special: bool) -> bytes:
        return self.pipeline.decode(self._known(whole_numbers(ids)), skip_special)

    def present(self, ids: Iterable[int]) -> list[int]:
        """Without the IDs that have no token. A negative one stays: it is no model's, and so an error."""
        tokens = self.pipeline.vocabulary.tokens
        return [id for id in whole_numbers(ids) if id < 0 or (id < len(tokens) and tokens[id] is not None)]

    def _unframed(self, text: str, parse_special: bool) -> list[int]:
        return self.pipeline.encode(text, parse_special)

    def _staged_tokens(self, texts: Sequence[str], rows: Iterable[int], reading: Reading) -> Tokens:
        """Of some of the texts, by the Python stages."""
        from piecework.engine.tokens import Tokens

        tokens, parse_special = self.pipeline.tokens, reading.parse_special
        as_tokenizers = reading.spans == "tokenizers"
        found = _by_row(lambda text: tokens(text, parse_special, as_tokenizers=as_tokenizers), texts, rows)
        return Tokens.of(list(found))

    def _is_native(self, role: str, place: int) -> bool:
        return False

    def _dumped_spec(self) -> bytes:
        from piecework.spec.codec import dumps

        return dumps(self.spec)

    def _known(self, ids: list[int]) -> list[int]:
        token_of = self.pipeline.vocabulary.token_of
        for place, id in enumerate(ids):
            if token_of(id) is None:
                raise no_such_id(id, self.summary.vocab_size, f" (at position {place})")
        return ids


def _by_row(call: Callable[[str], T], texts: Sequence[str], rows: Iterable[int] | None = None) -> Iterator[T]:
    for row in range(len(texts)) if rows is None else rows:
        try:
            yield call(texts[row])
        except (InputError, LimitError) as error:
            raise error if len(texts) == 1 else type(error)(f"texts[{row}]: {error}") from None


def no_such_id(id: int, vocab_size: int, where: str = "") -> InputError:
    rule = "which leaves it unused" if 0 <= id < vocab_size else f"whose IDs run from 0 to {vocab_size - 1}"
    shown = id if abs(id) < 10**30 else "of over 30 digits"
    remedy = "leave out the ignored labels" if id == -100 else "decode with the tokenizer that made the IDs"
    return InputError(f"the ID {shown}{where} is not in the vocabulary, {rule}; {remedy}")


def too_long() -> LimitError:
    return LimitError(
        f"the text runs on for more than {LONGEST_UNCUT:,} characters (or grows past 1 GiB) with no place "
        "where this tokenizer can cut it exactly; split it into documents"
    )


def check_text(text: str, name: str = "text") -> str:
    if not isinstance(text, str):
        remedy = "decode it first" if isinstance(text, bytes | bytearray) else "convert it, or leave it out"
        if isinstance(text, list | tuple) and name == "text":
            remedy = "use encode_batch or count_batch for many"
        raise InputError(f"{name} is of type {type(text).__name__}, but must be a string; {remedy}")
    return text


def check_texts(texts: Sequence[str], name: str = "texts") -> Sequence[str]:
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            check_text(text, f"{name}[{place}]")
    return texts


def whole_numbers(ids: Iterable[int]) -> list[int]:
    """A list of plain ints, from any iterable, array or tensor of integers."""
    listed = ids.tolist() if hasattr(ids, "tolist") else ids
    try:
        return list(map(operator.index, listed))
    except TypeError as error:
        raise InputError(
            f"ids must be a flat sequence of whole numbers, but {error}; "
            "pass [id] for one token, and use decode_batch for rows"
        ) from None
