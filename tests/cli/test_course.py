from pathlib import Path

from piecework.course.library import shipped


def test_the_lessons_are_listed(run):
    ids = [lesson.id for lesson in shipped().lessons()]
    assert [row[1] for row in run("course").rows[1:]] == ids
    assert [lesson["id"] for lesson in run("course", "--json").json["lessons"]] == ids
    assert "choose from en" in run("course", "--language", "xx").error()


def test_export_writes_three_files_a_lesson_and_replaces_none_unasked(run):
    files = run("course", "export", "class", "--json").json["files"]
    assert sorted(files) == sorted(map(str, Path("class").iterdir()))
    assert len(files) == 3 * len(shipped().lessons())
    Path(files[0]).write_text("mine")
    assert "--force" in run("course", "export", "class").error()
    assert Path(files[0]).read_text() == "mine"
    assert run("course", "export", "class", "--lesson", "pieces", "--force").out.split() == files[:3]
    assert Path(files[0]).read_text("utf-8").startswith("# 1. ")


def test_export_can_add_pages_to_print(run):
    files = run("course", "export", "class", "--lesson", "kinds", "--html", "--json").json["files"]
    assert files[3:] == [f"class/02-kinds.en.{kind}.html" for kind in ("handout", "answers")]
    handout, answers = (Path(file).read_text("utf-8") for file in files[3:])
    assert "<h1>2. Characters, words, bytes or subwords</h1>" in handout
    assert "<code>&lt;UNK&gt;</code>" in handout
    assert "<UNK>" not in handout + answers
    assert ("(correct)" in handout.lower(), "(correct)" in answers.lower()) == (False, True)


def test_export_of_an_unknown_lesson_writes_nothing(run):
    assert "choose from pieces" in run("course", "export", "class", "--lesson", "none").error()
    assert not Path("class").exists()


def test_check_names_the_line(run):
    Path("mine.md").write_text("+++\nid = \n+++\n")
    assert "mine.md:2: " in run("course", "check", "mine.md").error()
    assert run("course", "check", shipped().paths()[0], "--json").json["files"][0]["claims"] > 0
