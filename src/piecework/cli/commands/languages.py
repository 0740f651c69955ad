"""`piecework languages`: what the same text costs in each language."""

from __future__ import annotations

from typing import Any

import click

from piecework.cli import options, reporting
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.corpus import ReadOptions
from piecework.tokenizer import Tokenizer


@click.command("languages")
@click.pass_obj
@options.paths
@reporting.reporter
@options.tokenizers
@click.option(
    "--base",
    type=options.TEXT,
    metavar="LANGUAGE",
    help="The language to measure against. By default, English.",
)
@click.option(
    "-l",
    "--language",
    "only",
    type=options.TEXT,
    multiple=True,
    metavar="LANGUAGE",
    help="Only this and the base. It repeats.",
)
@click.option("--price-in", metavar="USD", help="The price of a million input tokens.")
@click.option("--context", type=int, metavar="TOKENS", help="The model's context window.")
@click.option("--whole", is_flag=True, help="Each file is a complete translation; lines need not align.")
@click.option(
    "--field", type=options.TEXT, metavar="NAME", help="What holds the text, where each file has records."
)
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not UTF-8.")
@click.option("--skip-bad", is_flag=True, help="Drop a table's rows that lack a language, and say how many.")
def command(
    out: Output,
    reporter: reporting.Reporter,
    paths: tuple[str, ...],
    tokenizers: dict[str, Tokenizer],
    **settings: Any,
) -> None:
    """Show how many more tokens each language takes to say the same.

    Give a file for each language, aligned by line, or one table with a column for each. With no input, it
    uses a small built-in sample, which is model-translated.

    \b
    Examples:
      piecework languages -t gpt-4o --price-in 2.50 --context 128000
      piecework languages flores200/devtest/ -t gpt2 -t o200k_base --html languages.html
      piecework languages strings.csv -t gpt-4o --base de
    """
    from piecework.analysis.premiums import languages
    from piecework.report.premiums import languages_report

    how = ReadOptions(**{name: settings.pop(name) for name in ("field", "encoding", "skip_bad")})
    result = languages(tokenizers, files=Inputs(out, paths, (), how) if paths else None, **settings)
    reporter.show(result, languages_report(result))
