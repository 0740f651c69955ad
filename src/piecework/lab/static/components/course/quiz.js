/** A lesson's questions, their score, and another try. */

import { button, fill, h } from "../../lib/dom.js";
import { cardKey } from "../../lib/progress.js";
import { current, grade, record } from "../../lib/progress-store.js";
import { drawQuestion, focusable } from "./question.js";

const KINDS = { choice: "Choose one", "true-false": "True or false", recall: "From memory" };

/**
 * @param {import("../../lib/course.js").Lesson} lesson
 * @param {import("./prose.js").Writer} write
 */
export function drawQuiz({ id, questions }, write) {
  const list = h("ol", { class: "quiz" });
  const tally = h("p", { role: "status" });
  const retry = button("Try the quiz again", () => start(true));

  /** @param {boolean} again */
  function start(again) {
    const of = questions.length;
    let [answered, right] = [0, 0];
    function report() {
      const best = current().lessons[id]?.best;
      const now = answered === of ? `You got ${right} of ${of}.` : `${answered} of ${of} answered.`;
      fill(tally, h("strong", {}, now), best && ` Your best is ${best.right} of ${best.of}.`);
      retry.hidden = answered === 0;
    }
    const items = questions.map((question, index) => {
      /** @param {import("../../lib/progress.js").Grade} given */
      function onGrade(given) {
        if (given !== "again") right++;
        if (++answered === of) record(id, { best: { right, of } });
        grade(cardKey(id, question.id), given);
        report();
      }
      const label = h("p", { class: "eyebrow" }, `${index + 1} of ${of} · ${KINDS[question.kind]}`);
      return focusable(h("li", { class: "card stack tight" }, label, drawQuestion(question, write, onGrade, again)));
    });
    fill(list, items);
    report();
    if (again) items[0].focus();
  }

  start(false);
  return h("div", { class: "stack" }, list, h("div", { class: "row spread score" }, tally, retry));
}
