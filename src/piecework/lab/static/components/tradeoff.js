/** Attention's cost against the vocabulary's, for a model whose shape the visitor slides. */

import { get, latest, post } from "../lib/api.js";
import { field } from "../lib/controls.js";
import { button, fill, h } from "../lib/dom.js";
import { fileSource } from "../lib/files.js";
import { number } from "../lib/format.js";
import { answers, figures, notes, sections } from "../lib/report.js";
import { failure, loading } from "../lib/status.js";

/**
 * @typedef {object} Props
 * @property {string} [corpus] "prose", "code" or "world".
 * @property {number} [width]
 * @property {number} [layers]
 * @property {number} [context] In bytes of text.
 * @property {boolean} [ownText] False hides the offer to measure a text.
 * @property {boolean} [details] False leaves only the figures and the chart of costs.
 * @property {(props: Props) => void} [onChange]
 */

const OWN = "own";
const DEFAULTS = { width: 768, layers: 12, context: 8192 };
export const SLIDERS = /** @type {const} */ ([
  ["width", "Width", [64, 128, 256, 384, 512, 768, 1024, 1600, 2048, 3072, 4096, 5120, 8192, 12288, 16384]],
  ["layers", "Layers", [1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 80, 96, 128]],
  ["context", "Context, in bytes", [512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072, 262144, 524288, 1048576]],
]);
const SHAPES = {
  Tiny: { width: 256, layers: 4, context: 2048 },
  Small: DEFAULTS,
  Large: { width: 4096, layers: 32, context: 32768 },
  "Long context": { width: 768, layers: 12, context: 524288 },
};

/**
 * @param {HTMLElement} element
 * @param {Props} props
 */
export function mount(element, props) {
  /** @type {Record<string, { title: string, credit: string }>} */
  let corpora = {};
  /** The lengths of the visitor's text. @type {unknown} */
  let measured;
  const [listing, measuring] = [latest(), latest()];
  /** @type {HTMLSelectElement} */
  const corpus = h("select", { onchange: () => change({ corpus: corpus.value }) });
  const [credit, progress] = [h("p", { class: "muted small" }), h("div")];
  const sliders = h("div", { class: "stack tight" });
  const area = h("textarea", { rows: 5, dir: "auto", "aria-label": "Your own text", placeholder: "Paste or drop 20 kB or more" });
  const file = fileSource(area, (text) => {
    area.value = text;
    measure(text);
  });
  const chosen = () => (props.corpus === OWN && !measured ? "prose" : (props.corpus ?? "prose"));

  const result = answers("/tradeoff", ({ report }) => {
    const details = props.details !== false;
    const cards = sections(report, details ? undefined : ["Cost by size"], details);
    return [figures(report), notes(report), cards, h("p", { class: "muted small" }, report.summary)];
  });

  function drawCorpora() {
    const options = Object.entries(corpora).map(([value, { title }]) => h("option", { value }, title));
    fill(corpus, options, !!measured && h("option", { value: OWN }, "Your text"));
    corpus.value = chosen();
    credit.textContent = corpora[chosen()]?.credit ?? "";
  }

  function drawSliders() {
    const controls = SLIDERS.map(([key, label, usual]) => {
      const now = props[key] ?? DEFAULTS[key];
      const stops = [...new Set([...usual, now])].sort((a, b) => a - b);
      const shown = h("b", { "aria-hidden": true }, number(now));
      function oninput() {
        const value = stops[slider.valueAsNumber];
        slider.ariaValueText = shown.textContent = number(value);
        change({ [key]: value });
      }
      const range = { type: "range", min: 0, max: stops.length - 1, value: stops.indexOf(now) };
      const slider = h("input", { ...range, "aria-valuetext": number(now), oninput });
      return h("label", { class: "report-slider" }, h("span", { class: "label" }, label), shown, slider);
    });
    fill(sliders, controls);
  }

  function ask() {
    const { width, layers, context } = props;
    result.ask({ corpus: chosen() === OWN ? measured : chosen(), width, layers, context });
  }

  /** @param {Props} next */
  function change(next) {
    props = { ...props, ...next };
    if (next.corpus) drawCorpora();
    props.onChange?.(props);
    ask();
  }

  /** @param {string} text */
  function measure(text) {
    fill(progress, loading("Training at every size…"));
    measuring.run(
      (signal) => post("/tradeoff/measure", { text }, signal),
      (lengths) => {
        measured = lengths;
        fill(progress);
        change({ corpus: OWN });
      },
      (error) => fill(progress, failure(error)),
    );
  }

  const shapes = Object.entries(SHAPES).map(([title, shape]) => {
    const onclick = () => {
      change(shape);
      drawSliders();
    };
    return button(title, onclick, "chip");
  });
  const own = h(
    "details",
    { hidden: props.ownText === false },
    h("summary", {}, "Measure your own text"),
    h("div", { class: "stack tight" }, area, h("div", { class: "row spread" }, button("Measure", () => measure(area.value)), file.button), file.notice),
  );
  const controls = h(
    "div",
    { class: "stack report-pinned" },
    h("section", { class: "card stack tight" }, h("h2", {}, "The text"), field("Corpus", corpus), credit, own, progress),
    h("section", { class: "card stack" }, h("h2", {}, "The model"), h("div", { class: "row" }, shapes), sliders),
  );
  fill(element, h("div", { class: "report-frame" }, h("div", { class: "report-layout" }, controls, result.element)));
  drawSliders();
  ask();
  listing.run(
    (signal) => get("/tradeoff/corpora", {}, signal),
    (all) => {
      corpora = all;
      drawCorpora();
    },
    (error) => fill(progress, failure(error)),
  );
  return { destroy: () => [result, listing, measuring].forEach((each) => each.cancel()) };
}
