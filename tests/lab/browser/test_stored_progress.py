"""The progress that each release exported imports whole, and comes back out as it went in."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.course_pages import figure, press

SAMPLES = sorted(Path(__file__).parents[2].glob("stored/*/progress.json"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parent.name)
def test_exported_progress_imports_whole(page, sample):
    stored = json.loads(sample.read_text("utf-8"))
    page.goto("/#/course")
    page.locator(".standing input[type=file]").set_input_files(sample)
    completed = sum(lesson.get("completed", False) for lesson in stored["lessons"].values())
    expect(figure(page, "Completed")).to_contain_text(f"{completed} of")
    expect(page.get_by_text("Added progress.json")).to_be_visible()
    with page.expect_download() as saved:
        press(page.locator(".standing"), "Export")
    exported = json.loads(saved.value.path().read_text("utf-8"))
    assert {key: exported[key] for key in stored} == stored
