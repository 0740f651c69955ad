/** The learner's standing, and the buttons that export, import and reset it. */

import { courseLink } from "../../lib/course.js";
import { button, fill, h } from "../../lib/dom.js";
import { fileButton, readText, saveFile } from "../../lib/files.js";
import { number, plural } from "../../lib/format.js";
import { experience, streak, today, XP } from "../../lib/progress.js";
import { current, importText, reset } from "../../lib/progress-store.js";
import { failure } from "../../lib/status.js";
import { queue, whatIsNext } from "./review.js";

export function exportButton() {
  const onclick = () => saveFile(`piecework-progress-${today()}.json`, `${JSON.stringify(current(), null, 2)}\n`);
  return button("Export", onclick, "quiet small");
}

function management() {
  const outcome = h("div", { class: "small", role: "status" });

  /** @param {File} file */
  async function onFile(file) {
    try {
      importText(await readText(file));
      fill(outcome, `Added ${file.name} to the progress that was here.`);
    } catch (error) {
      const reason = /** @type {Error} */ (error).message.replace(/\.$/, "");
      fill(outcome, failure(`${file.name} was not imported: ${reason}. Your progress is unchanged.`));
    }
  }

  function onclick() {
    if (!confirm("Erase all course progress in this browser? Export it first if you may want it back.")) return;
    reset();
    fill(outcome, "Your progress was erased.");
  }

  const erase = button("Reset", onclick, "quiet small");
  return [h("div", { class: "row manage" }, exportButton(), fileButton("Import", onFile, ".json"), erase), outcome];
}

/** @param {import("./page.js").Page} page */
export function drawStanding(page) {
  const [figures, review] = [h("dl", { class: "figures" }), h("div", { class: "row spread due" })];
  page.watch(() => {
    const progress = current();
    const completed = page.lessons.filter(({ id }) => progress.lessons[id]?.completed).length;
    const values = [
      ["Completed", `${completed} of ${page.lessons.length}`],
      ["XP", number(experience(progress))],
      ["Streak", plural(streak(progress), "day")],
    ];
    fill(figures, values.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
    const { due } = queue(page.lessons);
    const start = h("a", { class: "button primary", href: courseLink(["review"], page.language) }, "Review");
    if (due.length) fill(review, h("strong", {}, `${plural(due.length, "question")} due`), start);
    else fill(review, h("p", { class: "muted" }, whatIsNext(page.lessons)));
  });
  const rules = `Progress stays in this browser. XP: ${XP.lesson} for a lesson, ${XP.activity} for its activity,
    ${XP.answer} for each right answer in your best quiz, and ${XP.review} for each review.`;
  return h(
    "section",
    { class: "card stack standing" },
    h("h2", {}, "Your progress"),
    figures,
    review,
    h("div", { class: "stack tight" }, h("p", { class: "muted small" }, rules), management()),
  );
}
