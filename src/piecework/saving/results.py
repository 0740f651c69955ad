"""What `save` returns, and what it raises when a format cannot hold a tokenizer exactly."""

from dataclasses import dataclass

from piecework.errors import UnsupportedError

_LONGEST_LIST = 12


@dataclass(frozen=True, slots=True)
class Difference:
    """One way in which the written tokenizer departs from its source."""

    cause: str
    text: str | None = None
    """A text that shows it, if the probe found one."""
    source_ids: tuple[int, ...] | None = None
    written_ids: tuple[int, ...] | None = None
    """With `source_ids`, what each gives for `text`. None where it cannot encode the text."""

    def __str__(self) -> str:
        if self.text is None or self.source_ids == self.written_ids:
            return self.cause
        before, after = self.source_ids, self.written_ids
        shared = 0
        if before and after and max(len(before), len(after)) > _LONGEST_LIST:
            shared = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
        text = ascii(self.text) if not self.text.isprintable() else repr(self.text)
        if len(text) > 120:
            text = f"{text[:100]}… ({len(self.text):,} characters)"
        return f"{self.cause}: {text} gives {_listed(after, shared)}, not {_listed(before, shared)}"


@dataclass(frozen=True, slots=True)
class Saved:
    format: str
    files: tuple[str, ...]
    differences: tuple[Difference, ...]
    """Those that `allow_differences` accepted. Empty if the conversion is exact."""
    notes: tuple[str, ...]
    """What the format never records, and must be passed beside it."""


class ConversionError(UnsupportedError):
    """The format cannot hold the tokenizer exactly, and may not differ. Nothing has been written."""

    differences: tuple[Difference, ...] = ()


def _listed(ids: tuple[int, ...] | None, start: int) -> str:
    if ids is None:
        return "an error"
    shown = [*map(str, ids[start : start + _LONGEST_LIST])]
    return "[" + ", ".join(["…"] * bool(start) + shown + ["…"] * (start + len(shown) < len(ids))) + "]"
