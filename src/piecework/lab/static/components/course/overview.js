/** The course as a whole: its first page, with the lessons, progress and the question box, and its glossary. */

import { courseLink } from "../../lib/course.js";
import { fill, h, viewHeader } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { current } from "../../lib/progress-store.js";
import { writer } from "./prose.js";
import { focusable } from "./question.js";
import { drawStanding } from "./standing.js";

/**
 * @param {import("../../lib/course.js").Summary} lesson
 * @param {number} index
 * @param {import("./page.js").Page} page
 */
function entry(lesson, index, page) {
  const [mark, facts] = [h("span", { class: "mark", "aria-hidden": true }), h("div", { class: "row muted small" })];
  page.watch(() => {
    const { completed, best } = current().lessons[lesson.id] ?? {};
    fill(mark, completed ? "✓" : index + 1);
    mark.classList.toggle("done", Boolean(completed));
    fill(
      facts,
      h("span", {}, `${lesson.minutes} min`),
      completed && h("span", { class: "badge good" }, "Completed"),
      best && h("span", { class: "badge accent" }, `Best ${best.right} of ${best.of}`),
      lesson.language !== page.language && h("span", { class: "badge" }, "Not translated"),
    );
  });
  const title = h("h2", { lang: lesson.language }, h("a", { href: courseLink([lesson.id], page.language) }, lesson.title));
  const idea = h("p", { class: "muted" }, writer(lesson.language, []).inline(lesson.key_idea, false));
  return h("li", { class: "card" }, mark, h("div", {}, h("div", { class: "row spread" }, title, facts), idea));
}

/** @param {import("./page.js").Page} page */
function forTeachers({ lessons, language }) {
  const slides = h("a", { href: courseLink([lessons[0].id, "slides"], language) }, "slides");
  /** @param {string} text */
  const command = (text) => h("code", {}, `piecework ${text}`);
  const tips = [
    ["Each lesson ends with ", slides, " and notes. With its activity and quiz, allow it a quarter of an hour."],
    [command("course export class/ --html"), " writes handouts and answer keys to print."],
    [command("lab --share"), " lets a class open this course in their own browsers."],
  ];
  const list = h("div", { class: "prose small" }, h("ul", {}, tips.map((tip) => h("li", {}, tip))));
  return h("details", { class: "card" }, h("summary", {}, "Teaching a class?"), list);
}

/** @param {import("./page.js").Page} page */
export function drawOverview(page) {
  const { lessons, language } = page;
  const minutes = lessons.reduce((sum, lesson) => sum + lesson.minutes, 0);
  const lead = `From “what is a token?” to a budget: ${plural(lessons.length, "lesson")}, about ${minutes} minutes of reading.`;
  const onward = h("a", { class: "button primary" });
  page.watch(() => {
    const progress = current();
    const at = lessons.findIndex(({ id }) => !progress.lessons[id]?.completed);
    onward.hidden = at < 0;
    if (at < 0) return;
    onward.href = courseLink([lessons[at].id], language);
    fill(onward, progress.days.length ? `Continue with lesson ${at + 1}` : "Start the course");
  });
  const glossary = h("a", { class: "button", href: courseLink(["glossary"], language) }, "Glossary");
  const languages = [...new Set(lessons.flatMap((lesson) => lesson.languages))];
  fill(
    page.element,
    viewHeader("Course", lead, page.languageMenu(languages, language), glossary, onward),
    page.notices(),
    h(
      "div",
      { class: "overview" },
      h("ol", { class: "syllabus" }, lessons.map((lesson, index) => entry(lesson, index, page))),
      h(
        "div",
        { class: "stack" },
        drawStanding(page),
        h("section", { class: "card stack tight" }, h("h2", {}, "Ask the course"), page.embed("ask")),
        forTeachers(page),
      ),
    ),
  );
}

/**
 * @param {import("../../lib/course.js").Term[]} terms
 * @param {import("./page.js").Page} page
 */
export function drawGlossary(terms, page) {
  const entries = terms.map(({ id, title, language, definition }) => {
    const meaning = h("dd", {}, writer(language, terms).prose(definition));
    return focusable(h("div", { "data-section": id }, h("dt", { lang: language }, title), meaning));
  });
  const header = viewHeader("Glossary", "In a lesson, a word with a dotted line opens its entry in place.");
  fill(page.element, h("div", { class: "sheet stack" }, page.back(), header, h("dl", { class: "glossary" }, entries)));
}
