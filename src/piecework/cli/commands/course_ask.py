"""`piecework course ask`: answer a question from the lessons and the glossary."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from piecework.cli import llm_options, options
from piecework.cli.output import Output, as_flag
from piecework.errors import worded
from piecework.extras import requires_extra

if TYPE_CHECKING:
    from piecework.course.ask_endpoint import Endpoint


@click.command("ask")
@click.pass_obj
@click.argument("words", type=options.TEXT, nargs=-1, required=True, metavar="QUESTION")
@llm_options.endpoint
@options.as_json
def command(out: Output, words: tuple[str, ...], endpoint: Endpoint | None, as_json: bool) -> None:
    """Answer a question from the lessons and the glossary.

    Prints the best passages, or says that the course does not cover the question. Without --llm-url it
    uses no network.

    \b
    Examples:
      piecework course ask "Why do emoji cost more?"
      piecework course ask "What is a merge?" --llm-url http://localhost:8080/v1 --llm-model NAME
    """
    from dataclasses import asdict

    from piecework.report.terminal import wrapped

    with requires_extra("lab", "the course"):
        from piecework.course.ask import ask
    answer = ask(" ".join(words), endpoint)
    if as_json:
        out.json(asdict(answer) | {"note": answer.note and worded(answer.note, as_flag)})
        return
    if not answer.citations:
        out.lines(wrapped(out.screen, answer.note or ""))
        return
    if answer.written:
        out.lines([*wrapped(out.screen, " ".join(map(str, answer.written))), ""])
        out.lines([out.screen.dim("A language model wrote that from these passages. It can be wrong."), ""])
    for number, passage in enumerate(answer.citations, 1):
        out.lines([""] * (number > 1))
        out.lines(map(out.screen.bold, wrapped(out.screen, passage.place, f"[{number}] ")))
        for paragraph in passage.text.splitlines():
            out.lines(wrapped(out.screen, paragraph, "    "))
    if answer.note:
        out.note(answer.note)
