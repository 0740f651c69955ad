/** Languages: how many more tokens the same text takes in each. */

import * as languages from "../components/languages.js";
import { copyLinkButton } from "../lib/controls.js";
import { fill, h, viewHeader } from "../lib/dom.js";
import { numberParam, route, saveParams, shared } from "../lib/state.js";

/** @param {languages.Props} props */
function save({ tokenizers = [], base, price_in, context }) {
  shared.tokenizers = tokenizers;
  saveParams({ t: tokenizers, base, price_in, context });
}

/** @param {HTMLElement} element */
export function mount(element) {
  const { params } = route();
  const host = h("div");
  const lead = "The same sentences take more tokens in some languages, and so cost more.";
  fill(element, viewHeader("Languages", lead, copyLinkButton()), host);
  const props = {
    tokenizers: params.has("t") ? params.getAll("t") : shared.tokenizers,
    base: params.get("base"),
    price_in: numberParam(params, "price_in"),
    context: numberParam(params, "context"),
  };
  save(props);
  return languages.mount(host, { ...props, onChange: save });
}
