/** What every page of the course has, and the end of all that it started. */

import { courseLink } from "../../lib/course.js";
import { button, fill, h } from "../../lib/dom.js";
import { saveFile } from "../../lib/files.js";
import { condition, discardDamaged, watch } from "../../lib/progress-store.js";
import { route } from "../../lib/state.js";
import { failure, loading } from "../../lib/status.js";
import { exportButton } from "./standing.js";

/** @typedef {ReturnType<typeof coursePage>} Page */

const NOT_SAVING = {
  blocked: "This browser's storage is blocked or full, so new progress lasts only until you close or reload the page.",
  newer: "The progress in this browser is from a newer Piecework and is left as it is. Upgrade to use it. Until then, new progress is not saved.",
};

function storageNotices() {
  const { notSaving, damaged } = condition();
  return [
    notSaving && h("p", { class: "note" }, NOT_SAVING[notSaving], " ", exportButton()),
    damaged !== "" &&
      h(
        "p",
        { class: "note" },
        "Stored progress was damaged. Whatever could be read is in use, and the original is kept. ",
        button("Download the original", () => saveFile("piecework-progress-damaged.txt", damaged, "text/plain"), "quiet small"),
        button("Discard it", discardDamaged, "quiet small"),
      ),
  ];
}

/**
 * A language's name for itself.
 * @param {string} code
 */
function nameOf(code) {
  const name = new Intl.DisplayNames([code, "en"], { type: "language" }).of(code) ?? code;
  return name[0].toLocaleUpperCase(code) + name.slice(1);
}

/**
 * @param {HTMLElement} element
 * @param {import("../../lib/course.js").Summary[]} lessons
 * @param {string} language The one that the learner chose, which not every lesson need have.
 * @param {AbortSignal} signal Ends the page.
 */
export function coursePage(element, lessons, language, signal) {
  /** @param {() => void} listener */
  const watchProgress = (listener) => signal.addEventListener("abort", watch(listener));

  /**
   * One of the lab's components.
   * @param {string} name
   */
  function embed(name, props = {}) {
    const frame = h("div", { class: "embed" }, loading("Loading…"));
    async function start() {
      const module = await import(`../${name}.js`);
      if (signal.aborted) return;
      const holder = h("div");
      fill(frame, holder);
      signal.addEventListener("abort", module.mount(holder, props)?.destroy);
    }
    start().catch((error) => {
      console.error(error);
      fill(frame, failure("This part did not load. Check that the lab is still running.", () => location.reload()));
    });
    return frame;
  }

  function notices() {
    const holder = h("div", { class: "notices stack tight", role: "status" });
    let shown = "";
    watchProgress(() => {
      const now = JSON.stringify(condition());
      if (now !== shown) fill(holder, storageNotices());
      shown = now;
    });
    return holder;
  }

  /**
   * @param {string[]} languages
   * @param {string} value
   */
  function languageMenu(languages, value) {
    const options = languages.map((code) => h("option", { value: code, lang: code }, nameOf(code)));
    /** @param {{ target: HTMLSelectElement }} event */
    const onchange = ({ target }) => location.assign(courseLink(route().path.slice(0, 1), target.value));
    return languages.length > 1 && h("select", { "aria-label": "Language", value, onchange }, options);
  }

  return {
    element,
    lessons,
    language,
    signal,
    embed,
    watch: watchProgress,
    notices,
    languageMenu,
    back: () => h("a", { class: "back", href: courseLink([], language) }, "← All lessons"),
  };
}
