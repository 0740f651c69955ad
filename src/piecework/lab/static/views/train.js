/** Train a tokenizer on a corpus, or type its vocabulary. */

import { mount as mountTrainer } from "../components/trainer.js";
import { ALGORITHMS, mount as mountForm } from "../components/training-form.js";
import { mount as mountTyped } from "../components/typed-vocabulary.js";
import { copyLinkButton, segmented } from "../lib/controls.js";
import { fill, h, viewHeader } from "../lib/dom.js";
import { route, saveParams } from "../lib/state.js";

const MODES = /** @type {const} */ ([["corpus", "Learn from a corpus"], ["typed", "Type a vocabulary"]]);

/** @param {URLSearchParams} params */
function stateOf(params) {
  const algorithm = params.get("algorithm") ?? "";
  const pieces = params.getAll("piece");
  return {
    mode: params.get("mode") === "typed" ? "typed" : "corpus",
    learned: {
      corpus: params.get("corpus"),
      algorithm: ALGORITHMS.has(algorithm) ? algorithm : "bpe",
      size: parseInt(params.get("size") ?? "") || 500,
      at: parseInt(params.get("at") ?? "") || null,
      text: params.get("text") ?? "The lowest road is newer than the tallest wall.",
    },
    typed: {
      text: params.get("text") ?? "Models learn.",
      piece: pieces.length ? pieces : ["Model", "s", " ", "learn", " learn", "."],
    },
  };
}

/** It outlasts a visit to another view, since a pasted corpus may be too long for the fragment. */
let state = stateOf(new URLSearchParams());

function save() {
  const own = state.learned.corpus === null ? null : 1;
  saveParams(state.mode === "typed" ? { mode: "typed", ...state.typed } : { ...state.learned, own });
}

/** @param {HTMLElement} body */
function learning(body) {
  const [left, right] = [h("div"), h("div")];
  fill(body, h("div", { class: "train-layout" }, left, right));
  /** @param {Partial<typeof state.learned>} changes */
  const onChange = (changes) => {
    Object.assign(state.learned, changes);
    save();
  };
  const trainer = mountTrainer(right, { ...state.learned, keep: true, onChange });
  mountForm(left, {
    ...state.learned,
    onTrain(recipe) {
      onChange({ ...recipe, at: recipe.size });
      trainer.update(state.learned);
      right.scrollIntoView({ block: "nearest" });
    },
  });
  return trainer;
}

/** @param {HTMLElement} body */
function typing(body) {
  return mountTyped(body, {
    text: state.typed.text,
    vocabularies: [{ title: "The split with the fewest pieces wins", pieces: state.typed.piece }],
    editable: true,
    keep: true,
    onChange({ text, vocabularies }) {
      state.typed = { text, piece: vocabularies[0].pieces };
      save();
    },
  });
}

/** @param {HTMLElement} element */
export function mount(element) {
  const { params } = route();
  if (params.size) {
    const linked = stateOf(params);
    // Back leads to a fragment that has left out a long corpus, and says so with `own`.
    if (params.has("own")) linked.learned.corpus ??= state.learned.corpus;
    state = linked.mode === "typed" ? { ...linked, learned: state.learned } : { ...linked, typed: state.typed };
  }
  const body = h("div");
  /** @type {{ destroy(): void } | undefined} */
  let mounted;
  const destroy = () => mounted?.destroy();

  /** @param {string} mode */
  function show(mode) {
    destroy();
    state.mode = mode;
    mounted = mode === "typed" ? typing(body) : learning(body);
    save();
  }

  const lead = "Watch a vocabulary grow out of a corpus, and see what each size does to a sentence.";
  const modes = segmented("Where the vocabulary comes from", MODES, state.mode, show);
  fill(element, viewHeader("Train", lead, modes.element, copyLinkButton()), body);
  show(state.mode);
  return { destroy };
}
