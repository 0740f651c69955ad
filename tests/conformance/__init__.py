"""Piecework against the reference libraries, on real tokenizers. docs/development.md describes the suite."""
