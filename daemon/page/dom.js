// Builds and updates elements. Strings only ever become text.

/** @typedef {Node | string | false} Child False is left out. */

/**
 * Spells out control and direction-changing characters, which could disguise a name.
 * @param {string} text
 */
const printable = (text) =>
  text.replace(
    /(?![\n\r\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/**
 * @param {string} selector A tag and its classes, as in "span.state.good".
 * @param {Child[]} children
 */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  }
  return element;
}

/**
 * Hands numbers to the style sheet, as custom properties.
 * @param {HTMLElement} element
 * @param {Record<string, number>} numbers
 */
export function measured(element, numbers) {
  for (const [name, number] of Object.entries(numbers)) {
    element.style.setProperty(`--${name}`, String(number));
  }
  return element;
}

/**
 * A list item that opens to show more.
 * @param {Child[]} summary
 * @param {Child[]} more
 */
export const row = (summary, more) =>
  make("li", make("details", make("summary", ...summary), make("div.more", ...more)));

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));

/**
 * Writing the same text again would drop a selection, and make a screen reader repeat it.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @type {WeakMap<Element, {key: string, json: string}>} */
const sources = new WeakMap();

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function replace(old, fresh) {
  const focused = old.contains(document.activeElement);
  fresh.querySelector("details")?.toggleAttribute("open", !!old.querySelector("details[open]"));
  old.replaceWith(fresh);
  if (focused) fresh.querySelector("summary")?.focus({ preventScroll: true });
}

/**
 * Makes `list` show `items`. An unchanged item keeps its element, and a changed one stays open and
 * focused, so that an update never disturbs the reader.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => Element} render
 * @param {(item: Item) => string} [keyOf] What identifies an item that may change.
 */
export function sync(list, items, render, keyOf = JSON.stringify) {
  const old = new Map([...list.children].map((child) => [sources.get(child)?.key, child]));
  const wanted = items.map((item) => {
    const source = { key: keyOf(item), json: JSON.stringify(item) };
    const known = old.get(source.key);
    old.delete(source.key);
    if (known && sources.get(known)?.json === source.json) return known;
    const fresh = render(item);
    sources.set(fresh, source);
    if (known) replace(known, fresh);
    return fresh;
  });

  const kept = new Set(wanted);
  for (const child of [...list.children]) if (!kept.has(child)) child.remove();
  let next = list.firstElementChild;
  for (const element of wanted) {
    if (element === next) next = next.nextElementSibling;
    else list.insertBefore(element, next);
  }
}
