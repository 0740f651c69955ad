"""Explore shows what the library computes, whatever is typed and however it is typed."""

from urllib.parse import parse_qs, urlencode

from playwright.sync_api import expect

import piecework


def explore(page, text, *names, **params):
    page.goto(f"/#/explore?{urlencode({'text': text, 't': names, **params}, doseq=True)}")
    return page.get_by_label("Text to split")


def pieces(page, name):
    return page.get_by_role("listbox", name=f"Pieces from {name}").get_by_role("option")


def expect_ids(page, name, text):
    ids, shown = piecework.load(name).encode(text), pieces(page, name).locator(".id")
    expect(shown).to_have_count(len(ids))
    for place, id in enumerate(ids):
        expect(shown.nth(place)).to_have_attribute("data-id", str(id))


def splits_asked(page):
    asked = []
    page.on(
        "request", lambda it: asked.append(it.post_data_json["text"]) if it.url.endswith("/pieces") else None
    )
    return asked


def test_switches_and_counters(page):
    text = "the moonbike 👋"
    box = explore(page, text, "starter", "bytes", ids=1)
    expect_ids(page, "starter", text)
    expect(page.locator(".counters dd")).to_have_text(["14", "3", "17"])
    expect(page.locator(".legend")).to_contain_text("where they disagree")
    expect(page.get_by_role("region", name="starter")).to_contain_text(piecework.load("starter").fingerprint)

    asked = splits_asked(page)
    page.get_by_label("IDs").uncheck()
    page.get_by_label("Mark spaces").uncheck()
    expect(page.locator(".piece-list .id, .piece-list .space")).to_have_count(0)
    assert asked == []

    page.get_by_role("button", name="Words", exact=True).click()
    expect(pieces(page, "toy-words")).to_have_text(["the", "<UNK>", "<UNK>"])
    expect(page.get_by_text("Teaching toy")).to_be_visible()
    expect(page.get_by_role("list", name="Changes")).to_contain_text("moonbike becomes <UNK>")
    lengths = page.get_by_role("figure", name="Pieces by length").first.locator(".report-value")
    expect(lengths).to_have_text(["1" if length in (1, 3, 8) else "" for length in range(13)])
    chart = page.locator(".report-columns").first
    lefts = "(cells) => cells.map((cell) => Math.round(cell.getBoundingClientRect().left))"
    assert chart.locator("dd").evaluate_all(lefts) == chart.locator("dt").evaluate_all(lefts)
    page.get_by_role("button", name="Subwords").click()
    expect(page.get_by_role("region", name="toy-bpe")).to_contain_text("Decodes to the same text")

    page.get_by_role("button", name="Chat").click()
    expect(page.locator(".piece-list .framing").first).to_have_text("<|im_start|>")
    page.get_by_role("button", name="Reset").click()
    expect(box).not_to_have_value(text)
    expect(pieces(page, "starter").first).to_be_visible()


def test_the_keyboard_leads_from_a_piece_to_its_source_and_to_why(page):
    explore(page, "👋 the moon", "toy-words")
    page.get_by_role("listbox").focus()
    for key in ("End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".editor mark")).to_have_text("the")
    expect(page.locator(".piece-details")).to_contain_text("74 68 65")
    expect(page.locator(".piece-details .letter")).to_have_text(list("the"))
    pieces(page, "toy-words").first.hover()
    expect(page.locator(".editor mark")).to_have_text("👋")
    page.keyboard.press("ArrowRight")
    page.evaluate("addEventListener('hashchange', (event) => (window.went = event.newURL), { once: true })")
    page.keyboard.press("Enter")
    view, query = page.wait_for_function("window.went").json_value().split("#")[1].split("?")
    assert (view, parse_qs(query)) == ("/why", {"text": ["👋 the moon"], "t": ["toy-words"], "at": ["4"]})


def test_composition_and_right_to_left_text(page):
    box = explore(page, "", "starter", ids=1)
    expect(page.get_by_text("Nothing to split yet")).to_be_visible()
    asked = splits_asked(page)
    box.focus()
    keyboard = page.context.new_cdp_session(page)
    for draft in ("n", "に", "にほ"):
        keyboard.send("Input.imeSetComposition", {"text": draft, "selectionStart": 1, "selectionEnd": 1})
    keyboard.send("Input.insertText", {"text": "日本"})
    expect_ids(page, "starter", "日本")
    expect(box).to_have_value("日本")
    assert asked == ["日本"]

    box.fill("שלום עולם")
    expect_ids(page, "starter", "שלום עולם")
    lefts = pieces(page, "starter").evaluate_all("all => all.map((it) => it.getBoundingClientRect().left)")
    assert lefts == sorted(lefts, reverse=True)


def test_a_slow_reply_is_never_shown_after_a_newer_text(page):
    box = explore(page, "the", "toy-words")
    expect(pieces(page, "toy-words")).to_have_text(["the"])
    held = []
    page.route("**/pieces", lambda route: held.append(route))

    def release(text):
        while not held:
            page.wait_for_timeout(10)
        assert held[0].request.post_data_json["text"] == text
        held.pop(0).continue_()

    with page.expect_request("**/pieces"):
        box.fill("a a")
    box.fill("a a a")
    box.fill("and")
    with page.expect_request("**/pieces"):
        release("a a")
    assert pieces(page, "toy-words").all_inner_texts() == ["the"]
    release("and")
    expect(pieces(page, "toy-words")).to_have_text(["and"])


def test_hostile_text_stays_text_and_survives_a_copied_link(new_page):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    text = '<img src=x onerror="alert(1)"></textarea><b>&amp;#?t=%</b>'
    explore(page, "", "starter").fill(text)
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto("about:blank")
    page.goto(link)
    pieces(page, "starter").first.hover()
    assert "".join(pieces(page, "starter").all_text_contents()) == text
    expect(page.locator("main img, main b")).to_have_count(0)


def test_a_link_downloads_nothing_until_a_click(page, watcher):
    watcher.allow("409")
    watcher.allow("502")
    downloads = []

    def refuse(route):
        downloads.append(route.request.post_data_json)
        route.fulfill(status=502, json={"detail": "no network; try again later"})

    page.route("**/tokenizers/download", refuse)
    explore(page, "hello", "someone/model")
    button = page.get_by_role("button", name="Download someone/model")
    expect(button).to_be_visible()
    assert downloads == []
    button.click()
    expect(page.get_by_role("alert")).to_contain_text("no network")
    assert downloads == [{"name": "someone/model"}]


def test_files_and_a_long_text(page, tmp_path):
    explore(page, "the", "starter")
    piecework.load("starter").save(tmp_path / "mine.json")
    page.get_by_role("button", name="Other…").click()
    page.locator(".picker input[type=file]").set_input_files(tmp_path / "mine.json")
    expect(pieces(page, "upload:mine")).to_have_count(len(piecework.load("starter").encode("the")))

    drop = """(frame, bytes) => {
        const dataTransfer = new DataTransfer();
        const content = typeof bytes === "string" ? bytes : new Uint8Array(bytes);
        dataTransfer.items.add(new File([content], "a.txt"));
        frame.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
    }"""
    page.locator(".editor-frame").evaluate(drop, list("café".encode("latin-1")))
    expect(page.get_by_role("alert")).to_contain_text("a.txt is not UTF-8")
    page.locator(".editor-frame").evaluate(drop, "first\n" + "one more line of it\n" * 2000 + "the end")
    expect(page.locator(".counters dd").first).to_have_text("40,013")
    listbox = page.get_by_role("listbox").first
    assert listbox.get_by_role("option").count() < 300
    listbox.evaluate("(it) => (it.scrollTop = it.scrollHeight)")
    expect(listbox).to_contain_text("the end")
    listbox.press("Home")
    expect(listbox).to_contain_text("first")


def test_a_tokenizer_that_does_not_load_hides_no_other_card(page, watcher):
    watcher.allow("404")
    explore(page, "hello", "upload:gone", "bytes", "startr")
    expect(pieces(page, "bytes")).to_have_count(5)
    expect(page.get_by_role("alert")).to_contain_text(["upload:gone", "starter"])
    expect(page.get_by_role("button", name="Download")).to_have_count(0)


def test_a_mark_without_its_letter_has_a_width(page):
    explore(page, "ที่นี่", "toy-chars")
    marks = page.evaluate("""async () => {
        const { piece } = await import("/lib/piece.js");
        return ["ท", "ี่", "\\u0301"].map((text) => document.body.appendChild(piece(text)))
            .map((node) => [node.textContent, node.getBoundingClientRect().width > 8]);
    }""")
    assert marks == [["ท", True], ["◌ี่", True], ["◌\u0301", True]]


def test_it_opens_on_what_the_lab_names_and_one_click_gets_the_popular_set(page, watcher):
    watcher.allow("502")
    listed = page.request.get("/api/v1/tokenizers").json()
    for listing in listed["tokenizers"]:
        wanted = listing["name"] in ("gpt2", "toy-bpe")
        listing.update(popular=wanted, ready=listing["ready"] and not wanted)
    page.route("**/tokenizers", lambda route: route.fulfill(json=listed | {"opening": ["bytes"]}))

    def download(route):
        name = route.request.post_data_json["name"]
        route.fulfill(status=502 if name == "gpt2" else 200, json={"name": name, "detail": "no network"})

    page.route("**/tokenizers/download", download)
    page.goto("/")
    expect(page.locator(".split-card h2")).to_have_text(["bytes"])
    page.get_by_role("button", name="Get popular tokenizers").click()
    expect(page.locator(".split-card h2")).to_have_text(["toy-bpe", "bytes"])
    expect(page.get_by_role("alert")).to_contain_text("gpt2: no network")


def test_a_second_upload_of_one_name_stands_beside_the_first(page, tmp_path):
    explore(page, "the", "bytes")
    for name, count in (("starter", 2), ("toy-bpe", 3)):
        piecework.load(name).save(tmp_path / "twin.json", force=True)
        page.get_by_role("button", name="Other…").click()
        page.locator(".picker input[type=file]").set_input_files(tmp_path / "twin.json")
        expect(page.locator(".split-card")).to_have_count(count)
    expect(page.get_by_role("region", name="upload:twin.json", exact=True)).to_contain_text(
        piecework.load("starter").fingerprint
    )
    for name in ("upload:twin.json", "upload:twin.json-2"):
        assert page.request.post("/api/v1/tokenizers/remove", data={"name": name}).ok
