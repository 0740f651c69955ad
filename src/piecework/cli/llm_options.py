"""The options that name a language model for Ask."""

from __future__ import annotations

from functools import wraps
from typing import Any

import click

from piecework.cli.options import Callback
from piecework.cli.output import Output, as_flag
from piecework.errors import InputError, worded


def endpoint(command: Callback) -> Callback:
    """Passes `endpoint`, an `Endpoint` or None."""

    @click.option(
        "--llm-url",
        metavar="URL",
        help="Have this OpenAI-compatible endpoint write answers to questions about the course. "
        "A key is read from PIECEWORK_LLM_KEY.",
    )
    @click.option("--llm-model", metavar="NAME", help="With --llm-url: the model to ask for.")
    @click.option(
        "--llm-timeout", type=float, metavar="SECONDS", help="With --llm-url: wait this long; by default 30."
    )
    @wraps(command)
    def run(
        out: Output, /, llm_url: str | None, llm_model: str | None, llm_timeout: float | None, **given: Any
    ) -> int | None:
        if llm_url is None:
            if llm_model is not None or llm_timeout is not None:
                raise click.UsageError("--llm-model and --llm-timeout need an endpoint; add --llm-url")
            return command(out, endpoint=None, **given)
        from piecework.course.ask_endpoint import TIMEOUT_SECONDS, Endpoint

        try:
            named = Endpoint(llm_url, llm_model, TIMEOUT_SECONDS if llm_timeout is None else llm_timeout)
        except InputError as error:
            raise click.UsageError(worded(error.message, as_flag)) from error
        return command(out, endpoint=named, **given)

    return run
