// The Map view.
import { findClusterLinks } from "#report/components/cluster-links.js";
import { createLink } from "#report/components/controls.js";
import { getViewWidth } from "#report/components/layout.js";
import { createLineEntry } from "#report/components/legend.js";
import { createLanguageList } from "#report/components/links.js";
import { createMap, LINK_LINE_STYLE } from "#report/components/map.js";
import { createFamilyLegend } from "#report/components/scope-controls.js";
import { createHint, createNotice, createParagraph } from "#report/components/typography.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { loadSection } from "#report/model/payload.js";
import { getLanguageChanges, getScope } from "#report/model/scope.js";
import { getSelectedLanguage } from "#report/model/state.js";
import { createElement } from "#report/util/dom.js";
import { clampValue } from "#report/util/math.js";
import { formatCount } from "#report/util/text.js";

function createTreeLink(row) {
  return createLink(getLanguageChanges(row), `${getLanguageLabel(row)} in the tree`);
}

export async function renderMapView() {
  const { coordinates } = await loadSection("map");
  const { rows, clade } = getScope();
  const unlocatedRows = rows.filter((row) => !coordinates[row]);
  const selectedRow = getSelectedLanguage();
  const width = getViewWidth();
  const height = Math.round(clampValue(innerHeight - 250, 320, 1.1 * width));
  const links = findClusterLinks(rows);
  const map = await createMap({ width, height, isFullSize: true, links });
  return [
    selectedRow !== null &&
      !coordinates[selectedRow] &&
      createNotice(`${getLanguageLabel(selectedRow)} has no coordinates.`),
    createElement(
      "div",
      { class: "figure" },
      map,
      createFamilyLegend(clade),
      links.length > 0 &&
        createElement(
          "div",
          { class: "legend muted" },
          createLineEntry(
            "The closest two languages of groups that are similar, by descent or by contact",
            LINK_LINE_STYLE,
          ),
        ),
    ),
    selectedRow !== null && createParagraph(createTreeLink(selectedRow)),
    createHint(
      "Choose a dot, or search, to mark a language. Drag with a mouse to move the map, and double-click for the whole of it.",
    ),
    unlocatedRows.length > 0 &&
      createElement(
        "div",
        { class: "muted" },
        `No coordinates for ${formatCount(unlocatedRows.length, "language")}: `,
        createLanguageList(unlocatedRows),
      ),
  ];
}
