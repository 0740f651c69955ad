/** One tokenizer's column: its counts, its pieces, what decoding loses, and where it comes from. */

import { latest } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { built } from "../lib/report.js";
import { visible } from "../lib/piece.js";
import { failure } from "../lib/status.js";
import { describe } from "../lib/tokenizers.js";
import { mount as mountDetails, whyLink } from "./piece-details.js";
import { mount as mountList } from "./piece-list.js";

/**
 * @typedef {object} Props
 * @property {string} name
 * @property {boolean} brief
 * @property {boolean} links
 * @property {(span: [number, number] | null) => void} onPoint
 */

/**
 * A term and its number, for a `figures` list.
 * @param {string} term
 * @param {string} value
 */
export const figure = (term, value) => h("div", {}, h("dt", {}, term), h("dd", {}, value));

/** @param {import("../lib/split.js").RoundTrip} trip */
function lossesOf({ losses, complete }) {
  /** @param {string} text */
  const quote = (text) => (text ? h("bdi", { class: "mono" }, visible(text)) : "nothing");
  const distinct = new Map(losses.map((each) => [JSON.stringify([each.before, each.after]), each]));
  return [
    h("h3", { class: "label" }, complete ? "What decoding changes" : "The first things that decoding changes"),
    h("ul", { tabindex: 0, "aria-label": "Changes" }, [...distinct.values()].map(({ before, after, description }) =>
      h("li", {}, quote(before), " becomes ", quote(after), h("span", { class: "muted" }, ` · ${description}`)))),
  ];
}

/**
 * @param {HTMLElement} element
 * @param {Props} props
 */
export function mount(element, { name, brief, links, onPoint }) {
  /** @type {import("../lib/split.js").Split | undefined} */
  let split;
  const teaching = h("span", { class: "badge warn", hidden: true }, "Teaching toy");
  const verdict = h("span", { class: "badge" });
  const figures = h("dl", { class: "figures" });
  const listHost = h("div");
  const detailsHost = h("div", { class: "piece-details" });
  const remarks = h("div", { class: "losses" });
  const chartHost = h("div", { hidden: brief });
  const origin = h("div", { class: "origin muted", hidden: brief });
  fill(element,
    h("div", { class: "stack tight" },
      h("div", { class: "row" }, h("h2", {}, name), teaching, verdict), figures),
    listHost, detailsHost, chartHost, h("div", { class: "stack tight" }, remarks, origin));

  const details = mountDetails(detailsHost, { links });
  const list = mountList(listHost, {
    onPoint(piece) {
      if (piece) details.update({ split, piece });
      onPoint(piece && [piece.start, piece.end]);
    },
    onOpen(piece) {
      if (links && split && !piece.framing) location.assign(whyLink(split, piece));
    },
  });

  const newest = latest();
  function identify() {
    newest.run((signal) => describe(name, signal), (listing) => {
      const { source, description, algorithm, vocab_size: size, fingerprint } = listing;
      teaching.hidden = !listing.teaching;
      fill(origin,
        h("p", {}, [source, algorithm, size && `${number(size)} tokens`].filter(Boolean).join(" · ")),
        h("p", {}, description),
        !listing.teaching && h("p", {}, "Fingerprint ", h("code", {}, fingerprint)));
    }, (error) => fill(origin, failure(error, identify)));
  }
  identify();

  return {
    identify,
    link: list.link,
    /** @param {{ split: import("../lib/split.js").Split, ids?: boolean, spaces?: boolean, caret?: number }} shown */
    update(shown) {
      split = shown.split;
      const { count, characters_per_token: density, round_trip: trip, framing, note, length_chart } = split.columns;
      fill(figures,
        figure(count === 1 ? "token" : "tokens", number(count)),
        framing && figure("of them framing", number(framing.length)),
        figure("non-space characters per token", density === null ? "–" : number(density, 2)));
      verdict.className = `badge ${trip ? (trip.lossless ? "good" : "bad") : ""}`;
      if (trip) verdict.textContent = trip.lossless ? "✓ Decodes to the same text" : "≠ Decodes to other text";
      else verdict.textContent = note ? "Generic template" : "Its own template";
      fill(remarks, trip && !trip.lossless && lossesOf(trip), note && h("p", { class: "muted" }, note));
      details.update({ piece: null });
      fill(chartHost, built(length_chart));
      listHost.hidden = count === 0;
      list.update(shown);
    },
    destroy() {
      newest.cancel();
      list.destroy();
      element.remove();
    },
  };
}
