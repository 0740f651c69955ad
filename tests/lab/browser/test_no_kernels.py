"""With no C++ kernels every view and lesson works, under a note, and what needs the kernels says so."""

import pytest
from playwright.sync_api import expect
from support.course_pages import press
from support.lab_server import WITHOUT_KERNELS, running_lab

import piecework
from piecework.course.library import shipped

NEEDS = "needs the C++ kernels, which were not built; install a C++20 compiler"


@pytest.fixture(scope="module")
def lab_url(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("slow-lab"), first=WITHOUT_KERNELS) as url:
        yield url


def settled(page):
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    expect(page.locator(".loading:visible, [aria-busy=true]")).to_have_count(0)
    expect(page.locator(".status.error")).to_have_count(0)


def test_every_view_works_under_the_note(page, axe):
    page.goto("/#/explore?t=starter&text=Tokenizers never read words.")
    count = piecework.load("starter").count("Tokenizers never read words.")
    expect(page.locator(".split-card").get_by_role("option")).to_have_count(count)
    note = page.get_by_role("complementary", name="About this lab")
    note.get_by_text("This lab is on the slow path").click()
    expect(note.get_by_text("the C++ kernels were not built")).to_be_visible()
    axe(page)
    for link in page.get_by_role("navigation", name="Views").get_by_role("link").all():
        link.click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(link.text_content())
        settled(page)
        expect(note).to_be_in_viewport()


def test_every_lesson_and_its_activity_work(page):
    for lesson in shipped().lessons():
        page.goto(f"/#/course/{lesson.id}")
        expect(page.get_by_role("heading", level=1)).to_have_text(lesson.title)
        activity = page.locator(".activity")
        activity.get_by_role("radio").first.check()
        press(activity, "Lock in my guess")
        expect(activity.locator(".embed")).to_be_visible()
        settled(page)


def test_what_needs_the_kernels_says_so(page, watcher):
    watcher.allow("422")
    page.goto("/#/train?algorithm=unigram")
    expect(page.get_by_role("alert")).to_contain_text(f"training Unigram {NEEDS}")
    page.goto("/#/tradeoff")
    page.get_by_text("Measure your own text", exact=True).click()
    page.get_by_label("Your own text").fill("low lower lowest")
    press(page, "Measure")
    expect(page.get_by_role("alert")).to_contain_text(f"measuring your own text {NEEDS}")
