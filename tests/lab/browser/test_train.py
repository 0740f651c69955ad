"""The Train view, and its components as a lesson embeds them."""

from playwright.sync_api import expect

import piecework


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_corpus_is_uploaded_played_back_kept_and_downloaded(page, axe, tmp_path):
    page.goto("/#/train")
    expect(page.get_by_text("Merge 0 of 244")).to_be_visible()
    chooser = page.locator("input[type=file]")
    chooser.set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"\x89PNG"})
    expect(page.get_by_role("alert")).to_contain_text("a.png is not UTF-8 text")
    corpus = "low low lower lowest"
    chooser.set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": corpus.encode("utf-16")})
    expect(page.get_by_label("Corpus")).to_have_value(corpus)
    page.get_by_label("Sentence to split").fill("lower")
    press(page, "Train")
    pieces = page.locator(".made-split .piece")
    expect(page.get_by_text("fewer than the 500")).to_be_visible()
    press(page, "Reset")
    expect(pieces).to_have_text(list("lower"))
    expect(page.locator("tr.next td")).to_have_text(["l + o next", "", "4"])
    page.get_by_label("Vocabulary size").press("ArrowRight")
    expect(pieces).to_have_text(["lo", "w", "e", "r"])
    press(page, "Next")
    page.wait_for_url("**/*at=258*")
    page.reload()
    expect(pieces).to_have_text(["low", "e", "r"])

    expected = piecework.train(texts=[corpus], vocab_size=258).fingerprint
    with page.expect_download() as download:
        press(page, "Download tokenizer.json")
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert piecework.load(tmp_path / "tokenizer.json").fingerprint == expected
    press(page, "Use in other views")
    expect(page.get_by_text("trained:mine (258 tokens)")).to_be_visible()
    axe(page)
    assert page.request.post("/api/v1/tokenizers/remove", data={"name": "trained:mine"}).ok
    press(page, "Play")
    expect(page.get_by_text("Merge 4 of")).to_be_visible()


def test_a_vocabulary_is_typed(page, axe):
    page.goto("/#/train?mode=typed")
    page.get_by_label("Text to split").fill("<b>a\nz")
    page.get_by_label("Pieces, one a line").fill("<b>\na\\n")
    expect(page.locator(".made-split .piece")).to_have_text(["<b>", "a↵", "<UNK>"])
    axe(page)


def test_a_lesson_embeds_both_and_outlives_a_forgotten_training(page, watcher):
    page.goto("/#/train?mode=typed")
    expect(page.locator(".made-count")).to_be_visible()
    page.evaluate(
        """async () => {
          const [typed, trainer] = [0, 1].map(() => document.createElement("div"));
          document.querySelector("main").replaceChildren(typed, trainer);
          (await import("/components/typed-vocabulary.js")).mount(typed, {
            text: "Models learn.",
            vocabularies: [
              { title: "Coarse", pieces: ["Models", " learn", "."] },
              { title: "Fine", pieces: ["Model", "s", " ", "learn", "."] },
            ],
          });
          (await import("/components/trainer.js")).mount(trainer, {
            corpus: "low lower lowest", algorithm: "char-bpe", text: " lower",
          });
        }"""
    )
    expect(page.locator(".made-count")).to_have_text(["3 tokens", "5 tokens", "6 tokens"])
    watcher.allow("404")
    for _ in range(page.request.get("/api/v1/limits").json()["own_training_results"]):
        page.request.post("/api/v1/train", data={"corpus": "ab"})
    press(page, "End")
    expect(page.locator(".trainer .made-count")).to_have_text("1 token")
    expect(page.get_by_role("button", name="Use in other views")).to_have_count(0)


def test_a_drop_of_several_files_is_refused_and_one_of_a_single_file_is_read(page):
    drop = """(form, texts) => {
        const dataTransfer = new DataTransfer();
        for (const text of texts) dataTransfer.items.add(new File([text], "a.txt"));
        form.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
    }"""
    page.goto("/#/train")
    form = page.locator(".train-layout form.card")
    expect(form).to_contain_text("of at most")
    form.evaluate(drop, ["one", "two"])
    expect(form.get_by_role("alert")).to_contain_text("That is 2 files")
    form.evaluate(drop, ["a\0b"])
    expect(form.get_by_role("alert")).to_contain_text("a.txt is not plain text")
    form.evaluate(drop, ["one"])
    expect(form.locator("textarea")).to_have_value("one")
    expect(form.get_by_role("alert")).to_have_count(0)
