"""`piecework count`: tokens, characters and bytes, as `wc` gives lines, words and bytes.

It runs in hooks and loops, so on small input it must import neither rich nor numpy.
"""

from __future__ import annotations

import click

from piecework.analysis.counting import Count, Counter
from piecework.cli import options
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.errors import LimitError
from piecework.report.screen import short_names
from piecework.report.table import plural, table
from piecework.tokenizer import Tokenizer


@click.command("count")
@click.pass_obj
@options.whole_inputs
@options.tokenizers
@click.option(
    "--max",
    "max_tokens",
    type=click.IntRange(min=0),
    metavar="N",
    help="Exit with status 1 if the total is over N tokens.",
)
@options.special
@options.scheduler
@options.as_json
def command(
    out: Output,
    inputs: Inputs,
    tokenizers: dict[str, Tokenizer],
    max_tokens: int | None,
    scheduler: str | None,
    as_json: bool,
    **special: bool,
) -> None:
    """Count the tokens in files, folders or standard input.

    JSON Lines with a text field are records, unless --raw is given. Any other text file is taken whole,
    unless --field or --split-on is given.

    \b
    Examples:
      piecework count -t gpt-4o README.md docs/
      piecework count -t gpt-4o reviews.csv --field text
      git diff | piecework count -t gpt-4o --max 8000
    """
    if inputs.texts and scheduler is not None:
        raise click.UsageError("--scheduler cannot go with --text; give files that the workers can see")
    tally = Counter(tokenizers, **special).tally(inputs, scheduler=scheduler)
    inputs.report()
    how = inputs.options
    divided = bool(how.field or how.split_on) or any(count.documents != 1 for count in tally.inputs)
    if as_json:
        counted = [{"name": count.name, **_count_json(count, divided)} for count in tally.inputs]
        out.json({**_count_json(tally.total, divided), "inputs": counted, **inputs.account_json()})
    else:
        counts = tally.inputs if len(tally.inputs) == 1 else [*tally.inputs, tally.total]
        rows = [(*count.tokens.values(), count.characters, count.bytes, count.name) for count in counts]
        header = (*(short_names(tokenizers) if len(tokenizers) > 1 else ["tokens"]), "characters", "bytes")
        out.lines(table(out.screen, rows, align=">" * len(header) + "<", header=(*header, "input")))
    if max_tokens is not None and (over := tally.over(max_tokens)):
        totals = " and ".join(f"{plural(tokens, 'token')} with {name}" for name, tokens in over.items())
        raise LimitError(
            f"the total of {totals} is over --max {max_tokens}; shorten the input or raise --max"
        )


def _count_json(count: Count, divided: bool) -> dict[str, object]:
    return {
        "tokens": next(iter(count.tokens.values())),
        "by_tokenizer": count.tokens,
        "characters": count.characters,
        "bytes": count.bytes,
        **({"documents": count.documents} if divided else {}),
    }
