/** What a lesson's sections are made of. */

import { h } from "../../lib/dom.js";
import { record } from "../../lib/progress-store.js";
import { choose, explainOptions, focusable } from "./question.js";

/** @typedef {import("../../lib/course.js").Component} Component */
/** @typedef {import("../../lib/dom.js").Child} Child */
/** @typedef {{ lesson: string, write: import("./prose.js").Writer, embed: import("./page.js").Page["embed"] }} Context */

const STEPS = ["Guess", "Change one thing", "Read off the result", "Say why", "Compare with ours"];

/** @type {(component: Component, context: Context) => HTMLElement} */
function figure({ name, props, caption }, { write, embed }) {
  return h("figure", {}, embed(name, props), caption.length > 0 && h("figcaption", {}, write.inline(caption)));
}

/**
 * Nothing that gives the result away is on the page until the learner has committed to an answer.
 * @param {import("../../lib/course.js").Activity} block
 * @param {Context} context
 */
function activity(block, context) {
  const { write } = context;
  /** @type {(index: number, ...children: Child[]) => HTMLElement} */
  const step = (index, ...children) => h("li", {}, focusable(h("h4", {}, STEPS[index])), children);
  const steps = h("ol", { class: "steps" });
  const ahead = h("p", { class: "muted small" }, "The experiment opens once you have guessed. Guesses are not scored.");

  /** @param {HTMLElement[]} added */
  function advance(...added) {
    steps.append(...added);
    added[0].querySelector("h4")?.focus();
  }

  /** @param {import("../../lib/course.js").Option} guess */
  function experiment(guess) {
    const words = h("textarea", { rows: 3, required: true, "aria-label": "Your explanation", placeholder: "A sentence is enough." });
    const reveal = h("button", { class: "primary" }, "Compare with ours");
    /** @param {Event} event */
    function onsubmit(event) {
      event.preventDefault();
      if (!words.value.trim()) {
        words.value = "";
        return void words.reportValidity();
      }
      words.readOnly = true;
      reveal.remove();
      const limits = h("div", { class: "note" }, h("strong", {}, "What this does not show"), write.prose(block.limits));
      advance(step(4, write.prose(block.reason), explainOptions(block.options, guess, write, "Your guess"), limits));
      record(context.lesson, { activity: true });
    }
    ahead.remove();
    advance(
      step(1, write.prose(block.change), figure(block.component, context)),
      step(2, write.prose(block.observe)),
      step(3, write.prose(block.explain), h("form", { class: "stack tight", onsubmit }, words, reveal)),
    );
  }

  steps.append(step(0, choose(write.prose(block.predict), block.options, write, "Lock in my guess", experiment), ahead));
  const title = h("h3", { lang: write.language }, block.title);
  return h("div", { class: "activity" }, h("p", { class: "eyebrow" }, "Try it"), title, steps);
}

/**
 * @param {import("../../lib/course.js").Block} block
 * @param {Context} context
 * @returns {HTMLElement}
 */
export function drawBlock(block, context) {
  const { write } = context;
  switch (block.kind) {
    case "text":
      return write.prose(block.body);
    case "component":
      return figure(block, context);
    case "activity":
      return activity(block, context);
    case "misconception":
      return h(
        "div",
        { class: "misconception" },
        h("p", { class: "eyebrow" }, "A frequent misconception"),
        h("p", { class: "belief" }, h("q", {}, write.inline(block.belief))),
        write.prose(block.correction),
      );
    case "detail": {
      const title = h("span", { lang: write.language }, block.title);
      const summary = h("summary", {}, title, " ", h("span", { class: "badge" }, "Optional detail"));
      const element = h("details", { class: "optional" }, summary, write.prose(block.body));
      const { component } = block;
      if (component) element.addEventListener("toggle", () => element.append(figure(component, context)), { once: true });
      return element;
    }
  }
}
