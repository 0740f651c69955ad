"""The sets of files that make a tokenizer, by the names that their makers give them, best first.

Names only say where to look in a folder or a repository. What a file is, its content decides.
"""

import os

from piecework.formats.kinds import MODEL_CONFIG, SETTINGS, Kind

Layout = tuple[str, ...]
"""Paths within the folder, main file first."""

LAYOUTS: tuple[Layout, ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("encoder.json", "vocab.bpe"),
    ("tokenizer.model",),
    ("spiece.model",),
    ("tekken.json",),
    ("vocab.txt",),
    ("original/tokenizer.model",),
    ("tiktoken.model",),
    ("qwen.tiktoken",),
)
"""sentencepiece.bpe.model is left out: the models that have one, such as XLM-R, renumber its pieces."""

KIND_SETS: tuple[tuple[Kind, ...], ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("SentencePiece",),
    ("tekken.json",),
    ("tiktoken ranks",),
    ("GGUF",),
    ("vocab.txt",),
)
"""The same choice by content, for files that have been renamed."""


def settings_for(main: str) -> tuple[str, ...]:
    """The names of the files that may add to this one. A tokenizer.json needs no class from config.json."""
    return (
        SETTINGS if os.path.basename(main) in ("tokenizer.json", MODEL_CONFIG) else (*SETTINGS, MODEL_CONFIG)
    )


def settings_in(folder: str, main: str) -> tuple[str, ...]:
    return tuple(filter(os.path.isfile, (os.path.join(folder, name) for name in settings_for(main))))
