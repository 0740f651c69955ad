/** `#/vocabulary?t=NAME&id=N`, with the search in `q`, `kind` and `nocase`. */

import * as embedding from "../components/embedding.js";
import * as mergeTree from "../components/merge-tree.js";
import * as picker from "../components/tokenizer-picker.js";
import * as search from "../components/vocabulary-search.js";
import { copyLinkButton, field } from "../lib/controls.js";
import { card, fill, h, viewHeader } from "../lib/dom.js";
import { route, saveParams, shared } from "../lib/state.js";
import { empty } from "../lib/status.js";

/** A word that the toy table knows well. */
const SAMPLE = "lower";

/** @param {HTMLElement} element */
export function mount(element) {
  const { params } = route();
  let tokenizer = params.get("t") || shared.tokenizers[0] || "starter";
  let id = /^\d+$/.test(params.get("id") ?? "") ? Number(params.get("id")) : null;
  let sought = {
    query: params.get("q") ?? (id === null ? SAMPLE : ""),
    kind: params.get("kind") ?? "",
    ignoreCase: params.get("nocase") === "1",
  };
  /** @type {{ update(props: { tokenizer: string, id: number }): void, destroy(): void }[]} */
  let details = [];

  function save() {
    if (!shared.tokenizers.includes(tokenizer)) shared.tokenizers = [tokenizer];
    saveParams({ t: tokenizer, id, q: sought.query, kind: sought.kind || null, nocase: sought.ignoreCase ? 1 : null });
  }

  /** @param {number | null} chosen */
  function choose(chosen) {
    id = chosen;
    save();
    finder.update({ id });
    if (idInput !== document.activeElement) idInput.value = String(id ?? "");
    if (chosen === null) {
      details.splice(0).forEach((part) => part.destroy());
      fill(detail, empty("Choose a token, or enter an ID."));
    } else if (details.length) {
      details.forEach((part) => part.update({ tokenizer, id: chosen }));
    } else {
      const [built, row] = [h("div"), h("div")];
      fill(detail, card("Token", built), card("Embedding", row));
      const props = { tokenizer, id: chosen, onChoose: choose };
      details = [mergeTree.mount(built, props), embedding.mount(row, { ...props, onTokenizer: (name) => switchTo(name, SAMPLE) })];
    }
  }

  /**
   * An ID means nothing in another vocabulary, so the search's first token takes its place.
   * @param {string} name
   * @param {string} [query]
   */
  function switchTo(name, query) {
    const kept = name === tokenizer ? id : null;
    tokenizer = name;
    chooser.update({ names: [name] });
    finder.update({ tokenizer, query });
    choose(kept);
  }

  const oninput = () => idInput.value && idInput.validity.valid && choose(idInput.valueAsNumber);
  /** @type {HTMLInputElement} */
  const idInput = h("input", { type: "number", min: 0, oninput });
  const [choice, found, detail] = [h("div"), h("div"), h("div", { class: "stack" })];
  fill(
    element,
    viewHeader("Vocabulary", "Find a token, see how merges built it, and follow its ID to a row of numbers.", copyLinkButton()),
    choice,
    h("div", { class: "vocabulary-layout" }, card("Tokens", [found, field("Or go to an ID", idInput)]), detail),
  );
  const chooser = picker.mount(choice, { names: [tokenizer], onChange: ([name]) => switchTo(name) });
  const finder = search.mount(found, {
    tokenizer,
    ...sought,
    onChoose: choose,
    onFound: (first) => id === null && choose(first),
    onSearch(changed) {
      sought = changed;
      save();
    },
  });
  choose(id);
  return { destroy: () => [chooser, finder, ...details].forEach((part) => part.destroy()) };
}
