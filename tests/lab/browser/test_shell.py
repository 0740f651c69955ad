"""The router, the theme switch, and the helpers that every view relies on."""

from playwright.sync_api import expect


def test_routes_and_themes(page):
    page.goto("/#/nowhere")
    expect(page.get_by_role("heading", level=1)).to_have_text("No such page")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()

    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = paper()
    expect(page.get_by_role("complementary")).to_have_count(0)
    page.get_by_role("button", name="Theme: auto").click()
    page.get_by_role("button", name="Theme: light").click()
    page.reload()
    expect(page.get_by_role("button", name="Theme: dark")).to_be_visible()
    assert paper() != light

    page.goto("/#/explore/below/it?text=hi")
    expect(page.get_by_label("Text to split")).to_have_value("hi")
    expect(page.get_by_role("link", name="Explore")).to_have_attribute("aria-current", "page")
    assert "#/explore/below/it?" in page.url
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("No such page")


def test_only_the_newest_task_reports_and_positions_convert(page):
    page.goto("/#/nowhere")
    reported = page.evaluate("""async () => {
        const newest = (await import("/lib/api.js")).latest();
        const seen = [];
        const note = (result) => seen.push(result);
        const slow = Promise.withResolvers();
        const first = newest.run(() => slow.promise, note, note);
        await newest.run(async () => "new", note, note);
        slow.resolve("old");
        await first;
        return seen;
    }""")
    assert reported == ["new"]

    text = "👋a👩‍👩é𝒳"
    units = [len(text[:point].encode("utf-16-le")) // 2 for point in range(len(text) + 1)]
    converted = page.evaluate(
        """async ([text, units]) => {
            const { toUnit, toPoint } = (await import("/lib/format.js")).codePoints(text);
            return [units.map((_, point) => toUnit(point)), units.map(toPoint)];
        }""",
        [text, units],
    )
    assert converted == [units, list(range(len(units)))]
