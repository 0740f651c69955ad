/** `#/course`, `#/course/LESSON/SECTION`, `#/course/glossary/TERM` and `#/course/review`, each with `?lang=CODE`. */

import { drawLesson } from "../components/course/lesson.js";
import { drawGlossary, drawOverview } from "../components/course/overview.js";
import { coursePage } from "../components/course/page.js";
import { drawReview } from "../components/course/review.js";
import { getCourse, getGlossary, getLesson } from "../lib/course.js";
import { fill, h } from "../lib/dom.js";
import { schedule } from "../lib/progress-store.js";
import { route } from "../lib/state.js";
import { empty, failure, loading } from "../lib/status.js";

/** @param {HTMLElement} element */
export function mount(element) {
  const { path, params } = route();
  const [name] = path;
  const leaving = new AbortController();
  const { signal } = leaving;

  function goToSection() {
    const sections = /** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("[data-section]"));
    const section = [...sections].find(({ dataset }) => encodeURI(dataset.section ?? "") === route().path[1]);
    section?.focus({ preventScroll: true });
    section?.scrollIntoView();
  }

  /**
   * A link within the page only scrolls, since mounting it again would lose a half-done quiz.
   * @param {MouseEvent} event
   */
  function followWithinPage(event) {
    const href = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
    const modified = event.ctrlKey || event.metaKey || event.shiftKey;
    if (modified || !href?.startsWith(`#/course/${name}/`)) return;
    event.preventDefault();
    history.replaceState(null, "", href.split("?")[0] + location.hash.replace(/^[^?]*/, ""));
    goToSection();
  }

  async function draw() {
    const { lessons, language } = await getCourse(params.get("lang"), signal);
    const page = coursePage(element, lessons, language, signal);
    const summary = lessons.find(({ id }) => id === name);
    const scheduled = schedule();
    if (!name) drawOverview(page);
    else if (summary) drawLesson(await getLesson(summary, signal), page);
    else if (name === "glossary") drawGlossary(await getGlossary(language, signal), page);
    else if (name === "review") await scheduled.then(() => drawReview(page));
    else fill(element, h("h1", {}, "No such lesson"), empty("The course has no lesson at this address.", page.back()));
    if (name && !signal.aborted) document.title = `${element.querySelector("h1")?.textContent} · ${document.title}`;
    goToSection();
  }

  function start() {
    fill(element, loading("Loading the course…"));
    draw().catch((error) => fill(element, h("h1", {}, "Course"), failure(error, start)));
  }

  element.addEventListener("click", followWithinPage);
  start();
  return { destroy: () => leaving.abort() };
}
