/** `#/why?text=...&t=NAME&at=CODEPOINT`, and `special=1` to read special tokens as such. */

import * as picker from "../components/tokenizer-picker.js";
import * as why from "../components/why.js";
import { copyLinkButton, field, toggle } from "../lib/controls.js";
import { fill, h, viewHeader } from "../lib/dom.js";
import { route, saveParams, shared } from "../lib/state.js";

const SAMPLE = "Tokenization turns unbelievably long words into pieces.";

/** @param {HTMLElement} element */
export function mount(element) {
  const { params } = route();
  const at = params.get("at") ?? "";
  let state = {
    text: params.get("text") ?? (shared.text || SAMPLE),
    tokenizer: params.get("t") || shared.tokenizers[0] || "starter",
    at: /^\d+$/.test(at) ? Number(at) : null,
    parseSpecial: params.get("special") === "1",
  };

  /** @param {Partial<typeof state>} changed */
  function keep(changed) {
    state = { ...state, ...changed };
    shared.text = state.text;
    if (!shared.tokenizers.includes(state.tokenizer)) shared.tokenizers = [state.tokenizer];
    saveParams({ text: state.text, t: state.tokenizer, at: state.at, special: state.parseSpecial ? 1 : null });
  }

  /** @param {Partial<typeof state>} changed */
  function change(changed) {
    keep(changed);
    explanation.update(state);
  }

  /** The word at the caret is the one being typed. */
  function typed() {
    change({ text: input.value, at: Math.max([...input.value.slice(0, input.selectionStart)].length - 1, 0) });
  }

  const oninput = (/** @type {InputEvent} */ event) => event.isComposing || typed();
  const input = h("textarea", { rows: 2, dir: "auto", spellcheck: "false", value: state.text, oninput, oncompositionend: typed });
  const [choice, result] = [h("div"), h("div")];
  const special = toggle("Read special tokens", state.parseSpecial, (parseSpecial) => change({ parseSpecial }));
  fill(
    element,
    viewHeader("Why", "Follow one word through every stage, and see how the model chooses its pieces.", copyLinkButton()),
    h("div", { class: "card stack" }, h("div", { class: "row spread" }, choice, special), field("Text", input)),
    result,
  );
  const explanation = why.mount(result, { ...state, onSelect: (at) => keep({ at }) });
  const chooser = picker.mount(choice, {
    names: [state.tokenizer],
    onChange: ([tokenizer]) => change({ tokenizer }),
  });
  keep({});
  return { destroy: () => [explanation, chooser].forEach((part) => part.destroy()) };
}
