/** Trade-off: the vocabulary size that costs a model the least compute. */

import * as tradeoff from "../components/tradeoff.js";
import { copyLinkButton } from "../lib/controls.js";
import { fill, h, viewHeader } from "../lib/dom.js";
import { numberParam, route, saveParams } from "../lib/state.js";

/** @param {HTMLElement} element */
export function mount(element) {
  const { params } = route();
  const host = h("div");
  const lead = "A larger vocabulary shortens the sequence that attention reads, but makes every token dearer to predict.";
  fill(element, viewHeader("Trade-off", lead, copyLinkButton()), host);
  return tradeoff.mount(host, {
    corpus: params.get("corpus") ?? undefined,
    ...Object.fromEntries(tradeoff.SLIDERS.map(([key]) => [key, numberParam(params, key)])),
    onChange: ({ corpus, width, layers, context }) => saveParams({ corpus, width, layers, context }),
  });
}
