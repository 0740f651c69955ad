"""`piecework info`: what a tokenizer is, and how it runs here."""

from __future__ import annotations

import click

from piecework.cli import options
from piecework.cli.output import Output
from piecework.report.table import table
from piecework.tokenizer import Tokenizer

_SPECIAL_LISTED = 8


@click.command("info")
@click.pass_obj
@options.tokenizer
@options.as_json
def command(out: Output, tokenizer: Tokenizer, as_json: bool) -> None:
    """Describe a tokenizer: its files, stages and special tokens.

    \b
    Example:
      piecework info -t gpt2
    """
    info = tokenizer.info()
    special = tokenizer.special_tokens
    if as_json:
        stages = [stage._asdict() for stage in info.stages]
        out.json(info._asdict() | {"stages": stages, "special_tokens": special})
        return
    facts = [
        ("name", info.name),
        *(("file", file) for file in info.files),
        ("format", info.format),
        ("algorithm", info.algorithm),
        ("vocabulary", f"{info.vocab_size:,} IDs, {len(special):,} special"),
        ("fingerprint", info.fingerprint),
        ("kernel", info.kernel),
    ]
    out.lines(table(out.screen, facts, align="<<"))
    steps = [(stage.role, "native" if stage.native else "Python", stage.description) for stage in info.stages]
    out.lines(["", *table(out.screen, steps, align="<<<", header=("stage", "runs", "does"))])
    if special:
        rows = sorted((id, text) for text, id in special.items())[:_SPECIAL_LISTED]
        out.lines(["", *table(out.screen, rows, align="><", header=("id", "special token"))])
        if more := len(special) - len(rows):
            out.lines([out.screen.dim(f"and {more:,} more; 'piecework vocab --kind special' lists them")])
