/** Small controls that several views use. */

import { h } from "./dom.js";
import { addressForOthers } from "./setup.js";
import { flushParams } from "./state.js";

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 */
export function toggle(label, checked, onChange) {
  const box = h("input", { type: "checkbox", checked, onchange: () => onChange(box.checked) });
  return h("label", { class: "toggle" }, box, label);
}

/**
 * A row of buttons, at most one of them pressed.
 * @param {string} label
 * @param {readonly (readonly [value: string, title: string])[]} options
 * @param {string | null} value
 * @param {(value: string) => void} onChange
 */
export function segmented(label, options, value, onChange) {
  /** @param {string | null} chosen */
  const set = (chosen) =>
    buttons.forEach((button) => (button.ariaPressed = String(button.value === chosen)));
  const buttons = options.map(([option, title]) => {
    const onclick = () => {
      set(option);
      onChange(option);
    };
    return h("button", { type: "button", value: option, onclick }, title);
  });
  set(value);
  return { element: h("div", { class: "segmented", role: "group", "aria-label": label }, buttons), set };
}

/**
 * A short text to edit, over buttons that each put an example in its place.
 * @param {{ text?: string, examples?: string[], label?: string }} props
 * @param {(text: string) => void} onChange
 */
export function sampleField({ text = "", examples = [], label = "Text to split" }, onChange) {
  /** @type {HTMLTextAreaElement} */
  const box = h("textarea", { rows: 2, dir: "auto", spellcheck: "false", value: text, oninput: () => onChange(box.value) });
  const chips = examples.map((example) => {
    const onclick = () => {
      box.value = example;
      onChange(example);
    };
    return h("button", { type: "button", class: "chip", onclick }, example);
  });
  return h("div", { class: "stack tight" }, field(label, box), chips.length > 0 && h("div", { class: "row" }, chips));
}

/**
 * A button that opens the file chooser.
 * @param {string} label
 * @param {(file: File) => unknown} onFile
 */
export function fileButton(label, onFile, accept = "") {
  const onchange = () => {
    const file = input.files?.[0];
    input.value = "";
    if (file) onFile(file);
  };
  const input = h("input", { type: "file", hidden: true, accept, onchange });
  const button = h("button", { type: "button", class: "quiet small", onclick: () => input.click() }, label);
  return h("span", {}, button, input);
}

/**
 * A shared lab is plain HTTP, where a page has no `navigator.clipboard`.
 * @param {string} text
 */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  /** @param {ClipboardEvent} event */
  function oncopy(event) {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", oncopy);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", oncopy);
  if (!copied) throw new Error("The browser refused to copy.");
}

/** Copies the page's address, and says so if the state was too long to go in it. */
export function copyLinkButton() {
  const note = h("span", { class: "muted small", role: "status" });
  async function onclick() {
    const complete = flushParams();
    try {
      await copy(addressForOthers());
      note.textContent = complete ? "Copied." : "Copied without the text, which is too long for a link.";
    } catch {
      note.textContent = "The browser refused. Copy the link from the address bar.";
    }
    setTimeout(() => (note.textContent = ""), 6000);
  }
  return h("span", { class: "row copy-link" }, note, h("button", { type: "button", onclick }, "Copy link"));
}
