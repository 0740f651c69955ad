/** A text box that also takes a file, and can mark a span of its text. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { fileSource } from "../lib/files.js";
import { codePoints } from "../lib/format.js";

/** The mark needs a second layout of the text before it, which for more would stall the page. */
const FURTHEST_MARK = 30_000;

/**
 * @typedef {object} Props
 * @property {string} text
 * @property {[number, number] | null} [mark] A span in code points.
 * @property {(text: string, caret: number) => void} [onInput] The caret counts UTF-16 units. This is
 *   not called while an input method is composing.
 */

/**
 * @param {HTMLElement} element
 * @param {Props} props
 */
export function mount(element, props) {
  const id = uniqueId("text");
  const backdrop = h("div", { class: "editor-backdrop", "aria-hidden": true });
  const box = h("textarea", {
    id, value: props.text, rows: 4, spellcheck: "false", autocapitalize: "off",
    placeholder: "Type or paste a text, or drop a file here.",
    oninput: (/** @type {InputEvent} */ event) => (event.isComposing ? fill(backdrop) : edited()),
    oncompositionend: edited,
    onscroll: () => backdrop.firstChild && (backdrop.scrollTop = box.scrollTop),
  });

  function edited() {
    const text = box.value;
    if (text !== props.text) report(text, box.selectionEnd);
  }

  /** @param {string} text */
  function report(text, caret = 0) {
    props = { ...props, text, mark: null };
    if (backdrop.firstChild) fill(backdrop);
    props.onInput?.(text, caret);
  }

  /** @param {string} text */
  function opened(text) {
    box.value = text;
    report(text);
    if (text.includes("\r")) {
      fill(notice, h("p", { class: "note" },
        "The file's carriage returns are counted. If you edit the text, each line will end in a line feed alone."));
    }
  }

  function drawMark() {
    const { text, mark } = props;
    if (!mark || mark[1] > FURTHEST_MARK) return fill(backdrop);
    const head = text.slice(0, 3 * FURTHEST_MARK);
    const [start, end] = mark.map(codePoints(head).toUnit);
    const marked = h("mark", {}, head.slice(start, end));
    backdrop.style.setProperty("width", `${box.clientWidth}px`);
    fill(backdrop, head.slice(0, start), marked, head.slice(end, end + 3000), "\n");
    const top = marked.offsetTop;
    if (top < box.scrollTop || top + 20 > box.scrollTop + box.clientHeight) {
      box.scrollTop = top - box.clientHeight / 2;
    }
    backdrop.scrollTop = box.scrollTop;
  }

  const frame = h("div", { class: "editor-frame" }, backdrop, box);
  const { button: opener, notice } = fileSource(frame, opened, "Open a file…");
  fill(element, h("div", { class: "editor" },
    h("div", { class: "row spread" },
      h("label", { class: "label", for: id }, "Text to split"), opener),
    frame, notice));

  return {
    /** @param {Partial<Props>} changed */
    update(changed) {
      if (changed.text !== undefined && changed.text !== props.text) {
        box.value = changed.text;
        fill(notice);
        props = { ...props, mark: null };
      }
      props = { ...props, ...changed };
      drawMark();
    },
  };
}
