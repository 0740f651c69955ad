/** A question box that answers from the lessons and the glossary. */

import { latest, post } from "../lib/api.js";
import { field } from "../lib/controls.js";
import { button, fill, h } from "../lib/dom.js";
import { link } from "../lib/state.js";
import { empty, failure, loading } from "../lib/status.js";

/**
 * @typedef {{ question?: string }} Props A `question` is asked at once.
 * @typedef {{ lesson_id: string, lesson_number: number, lesson_title: string, section: string,
 *   source: "lesson" | "glossary", text: string, link: string }} Citation
 * @typedef {{ text: string, cites: number[], beyond_course: boolean }} Sentence
 * @typedef {{ citations: Citation[], written: Sentence[], note: string | null }} Answer
 */

const EXAMPLES = ["What is a merge?", "Why do emoji cost more?", "What does normalization lose?"];

/**
 * @param {HTMLElement} element
 * @param {Props} props
 */
export function mount(element, props = {}) {
  const newest = latest();
  const input = h("input", { type: "search", maxlength: 1000, dir: "auto", autocomplete: "off", enterkeyhint: "search" });
  const results = h("div", { class: "stack tight", "aria-live": "polite" });
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    submit(input.value);
  }
  const form = h("form", { class: "row end", onsubmit }, field("Your question", input), h("button", { class: "primary" }, "Ask"));
  fill(element, h("div", { class: "stack ask" }, form, results));

  /** @param {string} question */
  function submit(question) {
    input.focus();
    ask(question);
  }

  function examples() {
    const chips = EXAMPLES.map((text) => button(text, () => submit(text), "chip"));
    return h("div", { class: "row" }, h("span", { class: "muted small" }, "Try"), chips);
  }

  /** @param {Answer} answer */
  function draw({ citations, written, note }) {
    if (!citations.length) return fill(results, empty(note ?? "", examples()));
    fill(
      results,
      note && h("p", { class: "note" }, note),
      written.length > 0 && writtenAnswer(written, citations),
      h("p", { class: "label" }, "From the course"),
      h("ol", { class: "stack tight ask-passages" }, citations.map(passage)),
    );
  }

  /** @param {string} question */
  function ask(question) {
    input.value = question;
    if (!question.trim()) {
      newest.cancel();
      return fill(results, examples());
    }
    fill(results, loading("Looking through the course…"));
    newest.run((signal) => post("/ask", { question }, signal), draw, (error) => {
      fill(results, failure(error, () => ask(question)));
    });
  }

  ask(props.question ?? "");
  return { destroy: newest.cancel };
}

/**
 * @param {Citation} citation
 * @param {number} index
 */
function passage(citation, index) {
  const lesson = `lesson ${citation.lesson_number}, ${citation.lesson_title}`;
  const origin = citation.source === "glossary" ? "Glossary; taught in " : "In ";
  return h(
    "li",
    { class: "card stack tight" },
    h(
      "div",
      { class: "row" },
      h("span", { class: "badge accent" }, index + 1),
      h("a", { class: "ask-section", href: citation.link }, citation.section),
      h("span", { class: "muted small" }, origin, h("a", { href: link(`course/${citation.lesson_id}`) }, lesson)),
    ),
    citation.text.split("\n").map((line) => h("p", {}, line)),
  );
}

/**
 * @param {Sentence[]} sentences
 * @param {Citation[]} citations
 */
function writtenAnswer(sentences, citations) {
  /** @param {number} number */
  function cite(number) {
    const { link: href, section } = citations[number - 1];
    return h("a", { class: "badge accent", href, "aria-label": `Passage ${number}: ${section}` }, number);
  }
  const parts = sentences.map(({ text, cites, beyond_course }) => {
    const mark = beyond_course && h("span", { class: "badge warn" }, "beyond the course");
    return h("span", {}, h("span", { class: beyond_course && "ask-beyond" }, text), cites.map(cite), mark, " ");
  });
  return h(
    "div",
    { class: "card stack tight ask-written" },
    h("p", { dir: "auto" }, parts),
    h("p", { class: "muted small" }, "A language model wrote this from the passages below. It can be wrong, so check them."),
  );
}
