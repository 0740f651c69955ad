"""The kernel that counts words, behind the steps that make them."""

from __future__ import annotations

from collections.abc import Sequence

from piecework.engine import _native, kernel_name
from piecework.engine.base import too_long
from piecework.engine.compile.chains import word_steps
from piecework.engine.compile.splitters import uncached
from piecework.engine.components import CLASSIFIER, Assembler
from piecework.engine.packed import for_kernels
from piecework.errors import LimitError
from piecework.spec import Spec
from piecework.stages.added import Found
from piecework.stages.pipeline import Pipeline

_TALLIES = 1 << 18
"""Among all threads."""


def assembler() -> Assembler:
    """The trainers run natively even under `PIECEWORK_KERNEL=python`."""
    return Assembler() if (kernel := kernel_name()) == "python" else Assembler(kernel)


class WordCounter:
    def __init__(self, spec: Spec, threads: int, longest: int | None) -> None:
        self._threads = threads
        self.counts = _native.training.WordCounts(
            longest or _native.training.LONGEST_WORD, min(_TALLIES >> (threads - 1).bit_length(), 1 << 16)
        )
        python_splitters, parts, cuts = word_steps(spec)
        self._python = (
            None if python_splitters is None else (Pipeline(spec), spec.splitters[:python_splitters])
        )
        steps, built_cuts, classifier = assembler().build([uncached(parts), cuts, CLASSIFIER])
        self._encoder = _native.Encoder([*steps, self.counts], built_cuts, b"", b"", classifier)

    def last_cut(self, text: str) -> int:
        """Where there is no exact cut, a space has to do."""
        return self._encoder.last_cut(text) or (max(text.rfind(" "), 0) if self._python else 0)

    def add(self, documents: Sequence[str]) -> None:
        if self._python:
            pipeline, splitters = self._python
            words = (word for text in documents for word in pipeline.words(text, False, splitters))
            documents = [word.text for word in words if not isinstance(word, Found)]
        try:
            self._encoder.encode_batch(for_kernels(documents), False, False, self._threads)
        except OverflowError:
            raise too_long() from None
        except ValueError:
            raise LimitError("normalizing grows the text over 16 times; normalize it beforehand") from None
