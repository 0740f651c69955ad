"""The sets of files that make a tokenizer, by the names that their makers give them, best first.

Names only say where to look in a folder or a repository. What a file is, its content decides.
"""

from piecework.formats.kinds import Kind

Layout = tuple[str, ...]
"""Paths within the folder, main file first."""

LAYOUTS: tuple[Layout, ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("encoder.json", "vocab.bpe"),
    ("tokenizer.model",),
    ("original/tokenizer.model",),
    ("tiktoken.model",),
    ("qwen.tiktoken",),
)

KIND_SETS: tuple[tuple[Kind, ...], ...] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("tiktoken ranks",),
)
"""The same choice by content, for files that have been renamed."""
