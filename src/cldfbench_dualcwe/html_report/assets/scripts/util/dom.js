// Element construction. Strings become text nodes or attribute values, never markup.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** False, null and undefined stand for an absent attribute or child, as in `isShown && child`. */
function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}

/** Set attributes and return `element`. A function under `on<event>` becomes an event listener. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), value);
    } else if (isPresent(value)) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  return element;
}

/** Append nodes and strings from arbitrarily nested arrays, and return `parent`. */
export function appendChildren(parent, children) {
  for (const child of children.flat(Infinity)) {
    if (isPresent(child)) {
      parent.append(child);
    }
  }
  return parent;
}

export function replaceContent(parent, ...children) {
  parent.replaceChildren(appendChildren(new DocumentFragment(), children));
}

export function createElement(tag, attributes = {}, ...children) {
  return appendChildren(setAttributes(document.createElement(tag), attributes), children);
}

export function createSvgElement(tag, attributes = {}, ...children) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  return appendChildren(setAttributes(element, attributes), children);
}

export function getElement(id) {
  return document.getElementById(id);
}

/** Return the position of a pointer event relative to the top left of `element`, in pixels. */
export function getPointerPosition(element, event) {
  const { left, top } = element.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

export function downloadFile({ name, content, type }) {
  const url = URL.createObjectURL(new Blob([content], { type }));
  createElement("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Test whether a key event is a shortcut of the browser, such as Alt+Left. */
export function hasModifierKey({ ctrlKey, metaKey, altKey }) {
  return ctrlKey || metaKey || altKey;
}
