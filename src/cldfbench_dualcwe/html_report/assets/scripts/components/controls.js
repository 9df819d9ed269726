// Form controls and links. `data-focus-key` identifies a control after a render, to restore focus.
import { formatFragment, state, updateState } from "#report/model/state.js";
import { createElement, setAttributes } from "#report/util/dom.js";

export function createToolbar(...children) {
  return createElement("div", { class: "toolbar" }, children);
}

export function createButton(text, onclick, attributes = {}) {
  const defaults = { type: "button", "data-focus-key": text, onclick };
  return createElement("button", { ...defaults, ...attributes }, text);
}

/** Create a link to the current state with `changes`. */
export function createLink(changes, ...children) {
  const attributes = { href: formatFragment(changes), "data-focus-key": JSON.stringify(changes) };
  return createElement("a", attributes, children);
}

/** Create a link that sets `parameter` to `value`, or clears it if it has that value already. */
export function createToggleLink({ parameter, value }, ...children) {
  const isSelected = state[parameter] === String(value);
  return setAttributes(createLink({ [parameter]: isSelected ? null : value }, children), {
    "data-focus-key": `${parameter} ${value}`,
    "aria-current": isSelected && "true",
  });
}

/** Create a select bound to a URL parameter. `options` is an array of [value, text]. */
export function createSelect({ label, parameter, options }) {
  const selectedValue = state[parameter] ?? "";
  const select = createElement(
    "select",
    {
      "data-focus-key": parameter,
      onchange: ({ target }) => updateState({ [parameter]: target.value }),
    },
    options.map(([value, text]) =>
      createElement("option", { value, selected: value === selectedValue }, text),
    ),
  );
  return createElement("label", {}, label, select);
}

/** Create a checkbox bound to a URL parameter. */
export function createCheckbox({ label, parameter }) {
  const input = createElement("input", {
    type: "checkbox",
    "data-focus-key": parameter,
    checked: Boolean(state[parameter]),
    onchange: ({ target }) => updateState({ [parameter]: target.checked ? "yes" : null }),
  });
  return createElement("label", {}, input, label);
}
