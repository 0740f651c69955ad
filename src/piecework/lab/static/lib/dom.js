/** Building elements. A string only ever becomes a text node or an attribute's value. */

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | readonly (Leaf | readonly (Leaf | readonly Leaf[])[])[]} Child */
/**
 * `onclick` and the like add listeners, and `style` is an object of CSS properties. An attribute
 * that is false, null or undefined is left out, except that `aria-*` spells out true and false.
 * @typedef {Record<string, string | number | boolean | null | undefined
 *   | ((event: any) => void) | Record<string, string | number>>} Attributes
 */

/**
 * @param {readonly Child[]} children
 * @returns {(Node | string)[]}
 */
function nodes(children) {
  return children
    .flat(4)
    .filter((child) => child !== false && child !== null && child !== undefined)
    .map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {Attributes} attributes
 */
function assign(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2).toLowerCase(), value);
    else if (typeof value === "object") {
      for (const [key, part] of Object.entries(value)) element.style.setProperty(key, String(part));
    } else if (name === "value" && element.matches("textarea, select")) {
      /** @type {HTMLTextAreaElement} */ (element).value = String(value);
    } else if (typeof value !== "boolean" || name.startsWith("aria-")) {
      element.setAttribute(name, String(value));
    } else if (value) element.setAttribute(name, "");
  }
}

/**
 * An HTML element, such as `h("button", { class: "primary", onclick: run }, "Run")`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...nodes(children));
  assign(element, attributes);
  return element;
}

/**
 * An SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 * @returns {SVGElementTagNameMap[Tag]}
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...nodes(children));
  assign(element, attributes);
  return element;
}

/**
 * Replace what an element holds.
 * @param {Element} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no element #${id}.`);
  return element;
}

let ids = 0;

/** An `id` that no other element has, since a component may be on a page twice. */
export function uniqueId(prefix = "id") {
  return `${prefix}-${++ids}`;
}

/**
 * The heading of a view.
 * @param {string} title
 * @param {string} lead One sentence on what the view is for.
 * @param {...Child} actions
 */
export function viewHeader(title, lead, ...actions) {
  return h(
    "div",
    { class: "view-header" },
    h("div", {}, h("h1", {}, title), h("p", { class: "lead" }, lead)),
    actions.length > 0 && h("div", { class: "row" }, actions),
  );
}

/**
 * @param {string} title
 * @param {Child} content
 */
export function card(title, content) {
  return h("section", { class: "card stack" }, h("h2", {}, title), content);
}

/**
 * A term and its value, for a `dl`.
 * @param {string} term
 * @param {...Child} value
 */
export const fact = (term, ...value) => h("div", {}, h("dt", {}, term), h("dd", {}, ...value));

/**
 * A button that submits no form.
 * @param {Child} label
 * @param {() => unknown} onclick
 * @param {string} [look] Its class.
 */
export const button = (label, onclick, look) => h("button", { type: "button", class: look, onclick }, label);
