/** Explore: type a text or a chat, and see how up to four tokenizers cut it. */

import { mount as mountChat, ROLES } from "../components/chat-editor.js";
import { mount as mountPieces } from "../components/pieces.js";
import { mount as mountEditor } from "../components/text-editor.js";
import { mount as mountPicker } from "../components/tokenizer-picker.js";
import { copyLinkButton, segmented, toggle } from "../lib/controls.js";
import { button, fill, h, viewHeader } from "../lib/dom.js";
import { route, saveParams, shared } from "../lib/state.js";
import { failure, loading } from "../lib/status.js";
import { listTokenizers } from "../lib/tokenizers.js";

const SIDE_BY_SIDE = 4;
const FIRST_SHOWN = ["starter", "toy-words"];
/** @type {[names: string, title: string][]} */
const UNITS = [
  ["toy-chars", "Characters"],
  ["toy-words", "Words"],
  ["bytes", "Bytes"],
  ["toy-bpe", "Subwords"],
  ["toy-chars,toy-words,bytes,toy-bpe", "All four"],
];
/** Texts that each show something about tokenizers. The other scripts are model-translated. */
const PRESETS = new Map([
  ["Sentence", "The teacher takes a moonbike home 👋 and waves at 3.14 cats.\nModels never see letters, only pieces."],
  ["Long word", "Antidisestablishmentarianism is uncharacteristically long, and strawberry has three r's."],
  ["Emoji", "Hello 👋 from the 👩‍👩‍👧‍👦 in 🇳🇿, thumbs up 👍🏽"],
  ["Code", 'def area(radius: float) -> float:\n    if radius < 0:\n        raise ValueError("negative radius")\n    return 3.14159 * radius**2\n'],
  ["Numbers", "7 42 365 1024 65536 1,000,000 3.14159 2024-02-29 $19.99"],
  ["Other scripts", "Good morning, world\nДоброе утро, мир\nصباح الخير أيها العالم\nसुप्रभात, दुनिया\nおはよう、世界"],
]);
const CHAT = [
  { role: "system", content: "Answer in one sentence." },
  { role: "user", content: "What is a token?" },
];

/**
 * @param {URLSearchParams} params
 * @param {string[]} offered
 */
function stateOf(params, offered) {
  const usual = FIRST_SHOWN.filter((name) => offered.includes(name));
  const choices = [params.getAll("t").filter(Boolean), shared.tokenizers, usual, offered.slice(0, 2)];
  const roles = params.getAll("role");
  const messages = params.getAll("message").map((content, index) => ({
    role: ROLES.includes(roles[index]) ? roles[index] : "user",
    content,
  }));
  return {
    text: params.get("text") ?? shared.text ?? [...PRESETS.values()][0],
    tokenizers: [...new Set(choices.find((names) => names.length))],
    chat: params.get("mode") === "chat",
    messages: messages.length ? messages : CHAT,
    ids: params.get("ids") === "1",
    spaces: params.get("spaces") !== "0",
  };
}

/**
 * @param {HTMLElement} element
 * @param {URLSearchParams} params
 * @param {string[]} offered
 * @returns {{ destroy(): void }[]}
 */
function compose(element, params, offered) {
  const state = stateOf(params, offered);
  const [editorHost, chatHost, pickerHost, piecesHost] = [h("div"), h("div"), h("div"), h("div")];

  function remember() {
    const { text, tokenizers, chat, messages, ids, spaces } = state;
    Object.assign(shared, { text, tokenizers });
    const input = chat
      ? { mode: "chat", role: messages.map((each) => each.role), message: messages.map((each) => each.content) }
      : { text };
    saveParams({ t: tokenizers, ids: ids ? 1 : null, spaces: spaces ? null : 0, ...input });
    editorHost.hidden = presets.hidden = chat;
    chatHost.hidden = !chat;
  }

  /**
   * @param {Partial<typeof state>} changed
   * @param {number} [caret]
   */
  function split(changed, caret) {
    Object.assign(state, changed);
    const { text, tokenizers, chat, messages } = state;
    pieces.update({ text, tokenizers, messages: chat ? messages : null, caret });
    remember();
  }

  /** @param {{ ids: boolean } | { spaces: boolean }} changed */
  function display(changed) {
    Object.assign(state, changed);
    pieces.update(changed);
    remember();
  }

  /** @param {string[]} tokenizers */
  function choose(tokenizers) {
    picker.update({ names: tokenizers });
    units.set(tokenizers.join());
    split({ tokenizers });
  }

  /** @param {string} text */
  function preset(text) {
    editor.update({ text });
    split({ text }, 0);
  }

  const presets = h("div", { class: "row", role: "group", "aria-label": "Presets" },
    [...PRESETS].map(([title, text]) => button(title, () => preset(text), "chip")));
  const modes = segmented("Input", [["text", "Text"], ["chat", "Chat"]], state.chat ? "chat" : "text",
    (mode) => split({ chat: mode === "chat" }));
  const unitsOffered = UNITS.filter(([names]) => names.split(",").every((name) => offered.includes(name)));
  const units = segmented("Cut into", unitsOffered, state.tokenizers.join(), (names) => choose(names.split(",")));
  fill(element,
    h("div", { class: "card stack tight" }, h("div", { class: "row spread" }, modes.element, presets), editorHost, chatHost),
    h("div", { class: "row spread top" }, pickerHost, h("div", { class: "row" },
      unitsOffered.length > 0 && units.element,
      toggle("IDs", state.ids, (ids) => display({ ids })),
      toggle("Mark spaces", state.spaces, (spaces) => display({ spaces })))),
    piecesHost);

  const { text, tokenizers, messages, ids, spaces } = state;
  const editor = mountEditor(editorHost, { text, onInput: (typed, caret) => split({ text: typed }, caret) });
  mountChat(chatHost, { messages, onInput: (typed) => split({ messages: typed }) });
  const picker = mountPicker(pickerHost, { names: tokenizers, max: SIDE_BY_SIDE, onChange: choose });
  const pieces = mountPieces(piecesHost, {
    text, tokenizers, ids, spaces, messages: state.chat ? messages : null, links: true,
    onPoint: (mark) => editor.update({ mark }),
  });
  remember();
  return [picker, pieces];
}

/** @param {HTMLElement} element */
export function mount(element) {
  const body = h("div", { class: "stack" }, loading("Opening the tokenizers…"));
  /** @type {{ destroy(): void }[]} */
  let parts = [];
  let starts = 0;

  function destroy() {
    starts++;
    for (const part of parts.splice(0)) part.destroy();
  }

  /** @param {URLSearchParams} params */
  async function start(params) {
    destroy();
    const mine = starts;
    try {
      const { tokenizers } = await listTokenizers();
      if (mine === starts) parts = compose(body, params, tokenizers.filter((each) => each.ready).map((each) => each.name));
    } catch (error) {
      fill(body, failure(error, () => start(params)));
    }
  }

  function reset() {
    Object.assign(shared, { text: null, tokenizers: [] });
    start(new URLSearchParams());
  }

  fill(element,
    viewHeader("Explore", "A model reads pieces, not letters. Type something and watch where the cuts fall.",
      copyLinkButton(), button("Reset", reset)),
    body);
  start(route().params);
  return { destroy };
}
