// The selectable parts of an SVG, and keyboard navigation within a group of controls.
import {
  createElement,
  createSvgElement,
  hasModifierKey,
  setAttributes,
} from "#report/util/dom.js";
import { clampValue } from "#report/util/math.js";

const KEY_STEPS = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
  PageDown: 20,
  PageUp: -20,
};

/** Create an SVG button. Its first `rect` child is the area that receives pointer events. */
export function createHitTarget({ focusKey, label, onclick }, ...children) {
  const attributes = {
    class: "hit-target",
    role: "button",
    tabindex: -1,
    "aria-label": label,
    "data-focus-key": focusKey,
    onclick,
  };
  return createSvgElement("g", attributes, createSvgElement("title", {}, label), children);
}

/** Make the `selector` elements of `container` one tab stop, with arrow keys to move among them. */
export function enableRovingTabindex(container, selector = ".hit-target") {
  const getTargets = () => [...container.querySelectorAll(selector)];

  function setTabStop(tabStop) {
    for (const target of getTargets()) {
      target.setAttribute("tabindex", target === tabStop ? 0 : -1);
    }
  }

  function handleKeyDown(event) {
    const targets = getTargets();
    const index = targets.indexOf(event.target);
    if (index < 0 || hasModifierKey(event)) {
      return;
    }
    const offset = { ...KEY_STEPS, Home: -Infinity, End: Infinity }[event.key];
    if (offset) {
      const target = targets[clampValue(index + offset, 0, targets.length - 1)];
      target.focus({ preventScroll: true });
      target.scrollIntoView({ block: "nearest" });
      event.preventDefault();
    } else if (event.target.matches(".hit-target") && ["Enter", " "].includes(event.key)) {
      event.target.dispatchEvent(new MouseEvent("click"));
      event.preventDefault();
    }
  }

  const isSelected = (target) => target.matches(".selected, tr.selected a, [aria-current]");
  setTabStop(getTargets().find(isSelected) ?? getTargets()[0]);
  // An SVG with a focus listener would itself become focusable, so a wrapper has the listeners.
  const wrapper = createElement("div", {}, container);
  return setAttributes(wrapper, {
    onkeydown: handleKeyDown,
    onfocusin: ({ target }) => target.matches(selector) && setTabStop(target),
  });
}
