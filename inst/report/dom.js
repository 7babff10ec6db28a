// Elements are made here, and a string only ever becomes text: no label can
// turn into markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} [attributes]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {HTMLElement} control
 */
export function labelled(text, control) {
  return make("label", {}, make("span", {}, text), control);
}

/**
 * A list to choose from, whose values are the options' places.
 * @param {string} name
 * @param {string[]} options
 */
export function chooser(name, options) {
  const items = options.map((text, i) => new Option(text, String(i)));
  return make("select", { name }, ...items);
}

/**
 * @param {string} text
 * @param {() => void} action
 */
export function button(text, action) {
  const element = make("button", { type: "button" }, text);
  element.addEventListener("click", action);
  return element;
}
