// An ARIA combobox that filters its options on input.
// An option has `label`, `searchKeys`, `onSelect`, and optionally `detail`.
import { createMutedSpan } from "#report/components/typography.js";
import { createElement } from "#report/util/dom.js";
import { clampValue, findMax } from "#report/util/math.js";
import { normalizeSearchText } from "#report/util/text.js";

const RENDER_BATCH_SIZE = 100;
const KEY_OFFSETS = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 };

/** Score 3 for an exact match, 2 for a prefix, 1 for a substring and 0 for no match. */
function scoreMatch(key, query) {
  return Number(key === query) + Number(key.startsWith(query)) + Number(key.includes(query));
}

/** Return the options that match `text`, best match first. */
function filterOptions(options, text) {
  const query = normalizeSearchText(text);
  if (!query) {
    return options;
  }
  return options
    .map((option) => {
      option.normalizedKeys ??= option.searchKeys.map(normalizeSearchText);
      return { option, score: findMax(option.normalizedKeys.map((key) => scoreMatch(key, query))) };
    })
    .filter(({ score }) => score > 0)
    .sort((first, second) => second.score - first.score)
    .map(({ option }) => option);
}

/**
 * Create a combobox with the initial text `value`. `buildOptions` is called when it first opens.
 * `noun` names the options in the message for an empty result.
 */
export function createCombobox({ id, label, noun, buildOptions, value = "" }) {
  let options;
  let matches = [];
  let activeIndex = 0;

  const input = createElement("input", {
    id,
    type: "text",
    role: "combobox",
    value,
    placeholder: label,
    autocomplete: "off",
    spellcheck: "false",
    autocapitalize: "off",
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": `${id}-list`,
    "aria-expanded": "false",
    "data-focus-key": id,
    onkeydown: handleKeyDown,
    oninput: () => showMatches(input.value),
    onblur: () => setExpanded(false),
    onmousedown: handleMouseDown,
  });
  const listbox = createElement("ul", {
    id: `${id}-list`,
    role: "listbox",
    tabindex: -1,
    "aria-label": label,
    onscroll: handleScroll,
  });
  const status = createElement("p", { role: "status" });
  const popup = createElement(
    "div",
    // The default action would blur the input, and so hide the popup before the click.
    { class: "popup", hidden: true, onmousedown: (event) => event.preventDefault() },
    listbox,
    status,
  );

  /** Extend the listbox to the first `count` matches. */
  function renderMatches(count) {
    for (let index = listbox.children.length; index < Math.min(count, matches.length); index++) {
      const option = matches[index];
      const attributes = {
        id: `${id}-${index}`,
        role: "option",
        onclick: () => selectOption(option),
      };
      listbox.append(
        createElement("li", attributes, option.label, " ", createMutedSpan(option.detail)),
      );
    }
  }

  function setActiveIndex(index) {
    listbox.children[activeIndex]?.removeAttribute("aria-selected");
    activeIndex = clampValue(index, 0, matches.length - 1);
    renderMatches(activeIndex + RENDER_BATCH_SIZE);
    const activeItem = listbox.children[activeIndex];
    activeItem?.setAttribute("aria-selected", "true");
    activeItem?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", activeItem?.id ?? "");
  }

  function setExpanded(isExpanded) {
    popup.hidden = !isExpanded;
    input.setAttribute("aria-expanded", String(isExpanded));
  }

  function showMatches(text) {
    options ??= buildOptions();
    matches = filterOptions(options, text);
    listbox.replaceChildren();
    status.textContent = matches.length > 0 ? "" : `No ${noun} matches “${text}”.`;
    setExpanded(true);
    setActiveIndex(text ? 0 : matches.findIndex((option) => option.label === value));
  }

  function selectOption(option) {
    input.value = option.label;
    input.select();
    setExpanded(false);
    option.onSelect();
  }

  function handleKeyDown(event) {
    const offset = KEY_OFFSETS[event.key];
    if (!offset && event.key !== "Enter" && event.key !== "Escape") {
      return;
    }
    event.preventDefault();
    if (event.key === "Escape") {
      if (popup.hidden) {
        input.value = value;
      }
      setExpanded(false);
    } else if (popup.hidden) {
      showMatches(input.value === value ? "" : input.value);
    } else if (offset) {
      setActiveIndex(activeIndex + offset);
    } else if (matches.length > 0) {
      selectOption(matches[activeIndex]);
    }
  }

  function handleMouseDown(event) {
    if (popup.hidden) {
      event.preventDefault(); // The default action would replace the selection with a caret.
      input.focus();
      input.select();
      showMatches("");
    }
  }

  function handleScroll() {
    if (listbox.scrollTop + 3 * listbox.clientHeight > listbox.scrollHeight) {
      renderMatches(listbox.children.length + RENDER_BATCH_SIZE);
    }
  }

  return createElement("div", { class: "combobox" }, input, popup);
}
