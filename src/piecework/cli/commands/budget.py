"""`piecework budget`: what does this traffic cost on each model?"""

from __future__ import annotations

import sys
from typing import Any

import click

from piecework import catalog
from piecework.cli import options, reporting
from piecework.cli.inputs import Inputs
from piecework.cli.output import Output
from piecework.engine.threads import usable_cores
from piecework.errors import Advice

_WORKERS = 2
_WHOLE = click.IntRange(min=0)


@click.command("budget")
@click.pass_obj
@click.option(
    "-m",
    "--model",
    "-t",
    "models",
    multiple=True,
    metavar="MODEL[=TOKENIZER]",
    help="A hosted model or any tokenizer, with a stand-in if its own is not public. Repeat it to compare.",
)
@click.option("--price-in", metavar="USD", help="Per million input tokens, for every model.")
@click.option("--price-out", metavar="USD", help="Per million output tokens, for every model.")
@click.option("--context", type=int, metavar="N", help="The context window, for every model.")
@click.option("--config", metavar="FILE", help="A TOML file of prices, windows and tokenizers by model.")
@click.option("--requests-per-day", type=_WHOLE, metavar="N", help="Project the cost to this traffic.")
@click.option(
    "--reserve-output", type=_WHOLE, default=0, metavar="N", help="Keep this much of the window free."
)
@click.option("--assume-output", type=_WHOLE, metavar="N", help="Output tokens, where the log holds none.")
@click.option("--tokens-per-second", type=float, metavar="N", help="Show generation time at this speed.")
@click.option("--seed", type=_WHOLE, default=0, metavar="N", help="Measure waste on another sample.")
@click.option(
    "--workers",
    type=click.IntRange(1, 61),
    metavar="N",
    help=f"Processes for a large log (default: {_WORKERS}).",
)
@options.offline
@reporting.reporter
@options.inputs
def command(
    out: Output,
    reporter: reporting.Reporter,
    inputs: Inputs,
    models: tuple[str, ...],
    workers: int | None,
    **settings: Any,
) -> None:
    """Price documents or a request log on one or more models.

    It reads OpenAI chat, Responses and batch logs, Anthropic messages, ShareGPT, and prompts with
    completions. It shows cost, context overflow, where the tokens go and what is wasted, and labels each
    count as exact or an estimate. Your text never leaves this machine.

    \b
    Examples:
      piecework budget requests.jsonl -m gpt-4o -m claude-sonnet-4-5=o200k_base
      piecework budget requests.jsonl -m gpt-4o --requests-per-day 50000 --html budget.html
      piecework budget docs/ -m ./my-model --price-in 0.50 --context 8192
    """
    from piecework.analysis.budget.api import budget
    from piecework.report.budget import budget_report
    from piecework.report.progress import byte_progress

    if not models:
        out.preface(f"using '{catalog.DEFAULT}', which is no model's tokenizer; choose one, as in -m gpt-4o")
    if inputs.texts:
        settings |= {"texts": inputs.texts, "raw": inputs.options.raw, "skip_bad": inputs.options.skip_bad}
    notes: list[str] = []
    with byte_progress(sys.stderr) as progress:
        result = budget(
            None if inputs.texts else inputs,
            models or catalog.DEFAULT,
            workers=workers or min(_WORKERS, usable_cores()),
            progress=progress,
            note=notes.append,
            **settings,
        )
    for note in notes:
        out.note(note)
    for model in result.models:
        if model.remedy and reporter.as_json:
            out.note(Advice(model.reason, f"for an estimate, use: {model.remedy}"))
    reporter.show(result, budget_report(result))
