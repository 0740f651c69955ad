"""`piecework course export`: slides, handouts and answer keys for a teacher."""

from __future__ import annotations

import os

import click

from piecework.cli import options
from piecework.cli.commands.course import language_option, open_course
from piecework.cli.output import Output
from piecework.errors import FileAccessError
from piecework.files import write_files


@click.command("export")
@click.pass_obj
@click.argument("folder")
@click.option("--lesson", "ids", multiple=True, metavar="ID", help="Only this lesson. Repeat it for more.")
@language_option
@click.option("--html", is_flag=True, help="Also write each handout and answer key as a page to print.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@options.as_json
def command(
    out: Output, folder: str, ids: tuple[str, ...], language: str, html: bool, force: bool, as_json: bool
) -> None:
    """Write slides, handouts and answer keys as Markdown.

    Each lesson gives three files in FOLDER. The handout holds no answers.

    \b
    Examples:
      piecework course export class/ --html
      piecework course export clase/ --lesson pieces --language es
    """
    course = open_course()
    from piecework.course.exports import teaching_files

    if not folder:
        raise click.UsageError("FOLDER is empty; name a folder, or . for this one")
    lessons = [course.lesson(id, language) for id in ids] or course.lessons(language)
    files = {
        name: text.encode() for lesson in lessons for name, text in teaching_files(lesson, html=html).items()
    }
    paths = [os.path.join(folder, name) for name in files]
    if not force and (taken := next(filter(os.path.lexists, paths), None)):
        raise FileAccessError(f"{taken} exists; choose another folder, or pass --force")
    write_files(folder, files)
    if as_json:
        out.json({"files": paths})
    else:
        out.lines(map(out.screen.safe, paths))
    if untranslated := [lesson.id for lesson in lessons if lesson.language != language]:
        out.note(f"these have no translation, and are in English: {', '.join(untranslated)}")
