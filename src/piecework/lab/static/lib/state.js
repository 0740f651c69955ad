/** State that views keep: the URL fragment, and what follows the visitor from view to view. */

import { queryString } from "./api.js";

/** Browsers and chat programs cut off longer addresses. */
const LONGEST_FRAGMENT = 60_000;
/** Browsers refuse to rewrite the address many times a second. */
const SAVE_EVERY_MS = 300;
/** Writing a longer value would slow typing, so it waits for a pause. */
const LONG_VALUE = 2_000;

/** The text and tokenizers last used, for a view whose fragment names none. */
export const shared = {
  /** @type {string | null} */
  text: null,
  /** @type {string[]} */
  tokenizers: [],
};

/** `#/course/bpe/quiz?q=2` has the view `course`, the path `["bpe", "quiz"]` and the param `q`. */
export function route() {
  const [, address, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const [view, ...path] = address.split("/").filter(Boolean);
  return { view: view ?? "explore", path, params: new URLSearchParams(query) };
}

/**
 * A number from the fragment, or undefined.
 * @param {URLSearchParams} params
 * @param {string} key
 */
export function numberParam(params, key) {
  const value = Number.parseFloat(params.get(key) ?? "");
  return Number.isFinite(value) ? value : undefined;
}

/**
 * The `href` of a view, as in `link("why", { text, t: name, at: 4 })`.
 * @param {string} view
 * @param {import("./api.js").Query} [params]
 */
export function link(view, params = {}) {
  return `#/${view}${queryString(params)}`;
}

/** @type {import("./api.js").Query | undefined} */
let unsaved;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
let address = "";
let complete = true;

function currentAddress() {
  const { view, path } = route();
  return [view, ...path].join("/");
}

/** Write waiting params now. Gives false if the fragment had to leave out a long value. */
export function flushParams() {
  clearTimeout(timer);
  timer = undefined;
  if (unsaved && address === currentAddress()) {
    const all = Object.entries(unsaved);
    const fitting = all.filter(
      ([key, value]) =>
        String(value).length < LONGEST_FRAGMENT &&
        queryString({ [key]: value }).length < LONGEST_FRAGMENT,
    );
    complete = fitting.length === all.length;
    history.replaceState(null, "", link(address, Object.fromEntries(fitting)));
  }
  unsaved = undefined;
  return complete;
}

/**
 * Keep the view's state in the fragment, with no new history entry and no remount.
 * @param {import("./api.js").Query} params All of them: the earlier ones are replaced.
 */
export function saveParams(params) {
  unsaved = params;
  address = currentAddress();
  const long = Object.values(params).some((value) => String(value).length > LONG_VALUE);
  if (long) clearTimeout(timer);
  else if (timer === undefined) flushParams();
  else return;
  timer = setTimeout(flushParams, SAVE_EVERY_MS);
}

// A click may follow a link, and Back must then find the state as it was left.
addEventListener("click", () => unsaved && flushParams(), { capture: true });
addEventListener("popstate", () => {
  unsaved = undefined;
  complete = true;
});
