/** A lesson's page. */

import { courseLink } from "../../lib/course.js";
import { fill, h } from "../../lib/dom.js";
import { XP } from "../../lib/progress.js";
import { current, record, reopen } from "../../lib/progress-store.js";
import { drawBlock } from "./blocks.js";
import { anchor, writer } from "./prose.js";
import { focusable } from "./question.js";
import { drawQuiz } from "./quiz.js";
import { drawSlides } from "./slides.js";

/** @typedef {import("../../lib/dom.js").Child} Child */

/**
 * @param {string} id
 * @param {import("./page.js").Page} page
 */
function completion(id, page) {
  const done = () => Boolean(current().lessons[id]?.completed);
  const button = h("button", { type: "button", onclick: () => (done() ? reopen(id) : record(id, { completed: true })) });
  page.watch(() => {
    button.textContent = done() ? "✓ Completed" : "Mark as complete";
    button.title = done() ? "Mark as not complete" : `${XP.lesson} XP`;
    button.className = done() ? "completed" : "";
  });
  return button;
}

/**
 * @param {import("../../lib/course.js").Lesson} lesson
 * @param {import("./page.js").Page} page
 */
export function drawLesson(lesson, page) {
  const { id, language: lang } = lesson;
  const write = writer(lang, lesson.terms);
  const context = { lesson: id, write, embed: page.embed };
  const at = page.lessons.findIndex((each) => each.id === id);
  const next = page.lessons[at + 1];
  /** @param {import("../../lib/course.js").Nodes[]} items */
  const listed = (items) => items.map((item) => h("li", {}, write.inline(item)));
  const reading = lesson.reading.map(({ title, url, note }) => h("li", {}, anchor(url, title), write.inline(note)));

  /** @type {{ id: string, title: string, lang?: string, body: Child }[]} */
  const sections = [
    ...lesson.sections.map(({ id, title, blocks }) => ({ id, title, lang, body: blocks.map((block) => drawBlock(block, context)) })),
    { id: "quiz", title: "Quiz", body: drawQuiz(lesson, write) },
    { id: "takeaways", title: "Takeaways", body: h("ol", { class: "takeaways" }, listed(lesson.takeaways)) },
    { id: "slides", title: "Slides", body: drawSlides(lesson, write) },
    { id: "reading", title: "Further reading", body: h("ul", { class: "reading" }, reading) },
    { id: "ask", title: "Ask the course", body: page.embed("ask") },
  ];
  /** @param {(typeof sections)[number]} section */
  const sectionLink = (section) => h("a", { href: courseLink([id, section.id], page.language), lang: section.lang }, section.title);
  const drawn = sections.map((section) =>
    focusable(h("section", { "data-section": section.id }, h("h2", {}, sectionLink(section)), section.body)),
  );
  const links = sections.map(sectionLink);

  function markPlace() {
    const reached = drawn.filter((section) => section.getBoundingClientRect().top < innerHeight / 3).length - 1;
    links.forEach((link, index) => (link.ariaCurrent = index === reached ? "location" : null));
  }
  addEventListener("scroll", markPlace, { passive: true, signal: page.signal });

  const header = h(
    "header",
    { class: "stack" },
    h(
      "div",
      { class: "stack tight" },
      h("p", { class: "eyebrow" }, `Lesson ${at + 1} of ${page.lessons.length} · ${lesson.minutes} min`),
      h("h1", { lang }, lesson.title),
    ),
    h("div", { class: "row" }, completion(id, page), page.languageMenu(page.lessons[at].languages, lang), lesson.translation !== "" && h("span", { class: "badge warn" }, lesson.translation)),
    h("div", { class: "key-idea" }, h("p", { class: "eyebrow" }, "The key idea"), h("p", {}, write.inline(lesson.key_idea))),
    h("div", { class: "prose" }, h("p", { class: "eyebrow" }, "You will be able to"), h("ul", {}, listed(lesson.aims))),
  );
  const onward = h(
    "a",
    { class: "button primary", href: courseLink(next ? [next.id] : [], page.language) },
    next ? ["Next:\u00a0", h("span", { lang: next.language }, next.title)] : "Back to the course",
  );
  const contents = h(
    "nav",
    { class: "contents", "aria-label": "This lesson" },
    page.back(),
    h("ol", {}, links.map((link) => h("li", {}, link))),
  );
  const footer = h("footer", { class: "row spread" }, completion(id, page), onward);
  fill(page.element, h("div", { class: "lesson" }, contents, h("article", {}, header, page.notices(), drawn, footer)));
}
