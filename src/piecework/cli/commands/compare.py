"""`piecework compare`: tokenizers side by side on one corpus."""

from __future__ import annotations

import sys
from typing import Any

import click

from piecework.cli import options, reporting
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.tokenizer import Tokenizer


@click.command("compare")
@click.pass_obj
@reporting.reporter
@options.inputs
@options.tokenizers
@click.option(
    "--words",
    type=click.IntRange(min=0),
    default=15,
    metavar="N",
    show_default=True,
    help="List this many of the words on which they differ most.",
)
@options.threads
def command(
    out: Output,
    reporter: reporting.Reporter,
    inputs: Inputs,
    tokenizers: dict[str, Tokenizer],
    **settings: Any,
) -> None:
    """Measure tokenizers side by side on your text.

    It reports tokens, fertility, unknown and partial-character tokens, round trips, vocabulary use and
    Renyi efficiency. Fewer tokens do not mean a better model.

    \b
    Examples:
      piecework compare corpus/ -t gpt2 -t o200k_base
      piecework compare reviews.csv --field text -t gpt-4 -t gpt-4o --html compare.html
    """
    from piecework.analysis.comparing import compare
    from piecework.report.comparing import comparison_report
    from piecework.report.progress import phase_progress

    with phase_progress(sys.stderr) as progress:
        comparison = compare(tokenizers, files=inputs, **settings, progress=progress)
    reporter.show(comparison, comparison_report(comparison))
