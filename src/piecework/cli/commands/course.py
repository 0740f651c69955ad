"""`piecework course`: list the lessons, and lead to the commands that use them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

import click

from piecework.cli import options
from piecework.cli.output import Output
from piecework.extras import requires_extra

if TYPE_CHECKING:
    from piecework.course.library import Course

SUBCOMMANDS = ("ask", "export", "check")
"""Each is the module `course_NAME`."""

language_option = click.option(
    "--language", default="en", metavar="CODE", help="Use the translations into this language, such as es."
)


def open_course() -> Course:
    with requires_extra("lab", "the course"):
        from piecework.course.library import shipped
    return shipped()


class _Subcommands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}_{cmd_name}").command if cmd_name in SUBCOMMANDS else None


@click.group("course", cls=_Subcommands, invoke_without_command=True, subcommand_metavar="[COMMAND]")
@click.pass_context
@language_option
@options.as_json
def command(context: click.Context, language: str, as_json: bool) -> None:
    """List the lessons, ask about them, or export them for a class.

    To take the course, run `piecework lab`.

    \b
    Examples:
      piecework course
      piecework course ask "Why do emoji cost more?"
      piecework course export class/
    """
    if context.invoked_subcommand:
        if as_json or language != "en":
            raise click.UsageError(f"options go after '{context.invoked_subcommand}'; move them there")
        return
    from piecework.course.model import plain
    from piecework.report.table import table

    out: Output = context.obj
    course = open_course()
    lessons = course.lessons(language)
    if as_json:
        keys = ("id", "order", "title", "minutes", "language", "translation")
        listed = [
            {key: getattr(lesson, key) for key in keys}
            | {"key_idea": plain(lesson.key_idea), "languages": course.languages_of(lesson.id)}
            for lesson in lessons
        ]
        out.json({"lessons": listed})
        return
    rows = [(x.order, x.id, x.title, x.minutes, " ".join(course.languages_of(x.id))) for x in lessons]
    out.lines(table(out.screen, rows, align="><<><", header=("", "ID", "Lesson", "Minutes", "Languages")))
    out.note("to take the course, run `piecework lab`")
