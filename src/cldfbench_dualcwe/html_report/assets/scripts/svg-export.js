// Export of the current view as SVG. HTML becomes plain shapes and text, which any editor can open.
import { state } from "#report/model/state.js";
import { downloadFile, getElement, setAttributes } from "#report/util/dom.js";
import { roundToTenth } from "#report/util/math.js";
import { createRect, createSvg, createText } from "#report/util/svg.js";

const EXPORT_MARGIN = 16;
const MAX_EXPORT_ROWS = 2000;
const TRANSPARENT = "rgba(0, 0, 0, 0)";
// biome-ignore lint/suspicious/noControlCharactersInRegex: XML 1.0 forbids exactly these.
const INVALID_XML_CHARACTERS = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;

/** Split a text node into the lines that the browser has wrapped it to, each with its rectangle. */
function splitRenderedLines(textNode) {
  const range = new Range();
  range.selectNodeContents(textNode);
  if (range.getClientRects().length === 1) {
    return [{ rect: range.getBoundingClientRect(), text: textNode.data }];
  }
  const lines = [];
  let offset = 0;
  for (const character of textNode.data) {
    range.setStart(textNode, offset);
    offset += character.length;
    range.setEnd(textNode, offset);
    const rect = range.getBoundingClientRect();
    const lastLine = lines.at(-1);
    if (lastLine && rect.top < lastLine.rect.bottom - rect.height / 2) {
      lastLine.text += character;
    } else if (character.trim()) {
      lines.push({ rect, text: character });
    }
  }
  return lines;
}

function convertToSvg(root) {
  const rootRect = root.getBoundingClientRect();
  const shapes = [];
  let contentWidth = rootRect.width;

  /** Convert a viewport rectangle to a position in the SVG, and widen the SVG to contain it. */
  function placeRect({ left, top, right }) {
    contentWidth = Math.max(contentWidth, right - rootRect.left);
    return { x: left - rootRect.left + EXPORT_MARGIN, y: top - rootRect.top + EXPORT_MARGIN };
  }

  function convertTextNode(textNode, style) {
    const font = {
      fontSize: parseFloat(style.fontSize),
      fill: style.color,
      "font-family": style.fontFamily,
      "font-weight": style.fontWeight,
      "font-style": style.fontStyle,
      "xml:space": "preserve",
    };
    for (const { rect, text } of splitRenderedLines(textNode)) {
      const { x, y } = placeRect(rect);
      shapes.push(createText(text, { x, y: y + rect.height / 2, ...font }));
    }
  }

  function convertElement(element) {
    if (!element.checkVisibility()) {
      return;
    }
    const rect = element.getBoundingClientRect();
    const { x, y } = placeRect(rect);
    if (element instanceof SVGElement) {
      shapes.push(
        setAttributes(element.cloneNode(true), { x: roundToTenth(x), y: roundToTenth(y) }),
      );
      return;
    }
    const { width, height } = rect;
    const style = getComputedStyle(element);
    if (style.backgroundColor !== TRANSPARENT) {
      const rx = parseFloat(style.borderRadius);
      shapes.push(createRect({ x, y, width, height, fill: style.backgroundColor, rx }));
    }
    if (parseFloat(style.borderBottomWidth)) {
      shapes.push(
        createRect({ x, y: y + height - 1, width, height: 1, fill: style.borderBottomColor }),
      );
    }
    const isCollapsed = element.matches("details:not([open])");
    for (const child of isCollapsed ? [element.firstChild] : element.childNodes) {
      if (child instanceof Element) {
        convertElement(child);
      } else if (child.data.trim()) {
        convertTextNode(child, style);
      }
    }
  }

  convertElement(root);
  const size = {
    width: Math.ceil(contentWidth + 2 * EXPORT_MARGIN),
    height: Math.ceil(rootRect.height + 2 * EXPORT_MARGIN),
  };
  return createSvg(size, createRect({ x: 0, y: 0, ...size, fill: "#fff" }), shapes);
}

/** Expand the figure's tables, up to `MAX_EXPORT_ROWS`. The rest keep their caption. */
function expandTables(view) {
  const selector = ".figure .table > .pagination:not([hidden]) > .show-more";
  while (view.querySelector(selector) && view.querySelectorAll("tr").length < MAX_EXPORT_ROWS) {
    view.querySelector(selector).dispatchEvent(new Event("expand", { bubbles: true }));
  }
}

export function exportViewAsSvg() {
  const view = getElement("view");
  expandTables(view);
  const previousScrollY = scrollY;
  view.parentElement.classList.add("exporting");
  for (const container of view.querySelectorAll(".scroll-container")) {
    container.scrollLeft = 0;
  }
  const svg = convertToSvg(view.parentElement);
  view.parentElement.classList.remove("exporting");
  scrollTo(0, previousScrollY);
  downloadFile({
    name: `${state.view}.svg`,
    content: new XMLSerializer().serializeToString(svg).replace(INVALID_XML_CHARACTERS, "\ufffd"),
    type: "image/svg+xml",
  });
}
