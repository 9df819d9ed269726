// Controls and notices for the scope.
import { createButton, createLink } from "#report/components/controls.js";
import { createLanguageList } from "#report/components/links.js";
import { createMutedSpan, createSwatch } from "#report/components/typography.js";
import { describeNode, getFamilyColor, getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { CLEARED_SCOPE, getCladeChanges, getFamilyChanges, getScope } from "#report/model/scope.js";
import { getSelectedLanguage, state, updateState } from "#report/model/state.js";
import { getCladeRows, isInClade, isIsolate, isNoClaim, tree } from "#report/model/tree.js";
import { rankByFrequency } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { formatCount, formatNumber } from "#report/util/text.js";

function formatScopeTitle({ family, clade, rows }) {
  if (family === null) {
    return describeNode(clade);
  }
  return `${core.familyNames[family]}, ${formatCount(rows.length, "language")}`;
}

function createDeselectButton(row) {
  const label = getLanguageLabel(row);
  return createButton(`${label} ×`, () => updateState({ language: null }), {
    class: "chip highlighted",
    "aria-label": `Stop marking ${label}`,
    "data-focus-fallback": "search",
  });
}

export function createScopeControls() {
  const scope = getScope();
  const selectedRow = ["tree", "dates"].includes(state.view) ? null : getSelectedLanguage();
  const parent = tree.parents[scope.clade];
  const widenScope = () => updateState(getCladeChanges(parent));
  return [
    !scope.isWholeTree && [
      createElement("span", { class: "chip", id: "scope" }, formatScopeTitle(scope)),
      scope.clade < tree.root && !isNoClaim(parent) && createButton("Wider", widenScope),
      createButton("All languages", () => updateState(CLEARED_SCOPE)),
      scope.clade < tree.root &&
        isNoClaim(parent) &&
        createMutedSpan("The tree claims no wider clade."),
    ],
    selectedRow !== null && [
      createDeselectButton(selectedRow),
      isIsolate(selectedRow) &&
        createMutedSpan(
          `${getLanguageLabel(selectedRow)} has no demonstrated relative in this run.`,
        ),
    ],
  ];
}

function createOutlierList(title, rows) {
  return rows.length > 0 && createElement("div", {}, `${title}: `, createLanguageList(rows));
}

/** List the differences between the selected family and its main clade, if there are any. */
export function createOutlierNotice() {
  const { family, clade, rows, hasRow } = getScope();
  if (family === null) {
    return null;
  }
  const outlierRows = rows.filter((row) => !isInClade(row, clade));
  const nonMemberRows = getCladeRows(clade).filter((row) => !hasRow(row));
  if (outlierRows.length === 0 && nonMemberRows.length === 0 && !isNoClaim(clade)) {
    return null;
  }
  const memberCount = formatNumber(rows.length - outlierRows.length);
  return createElement(
    "div",
    { class: "notice", id: "outliers" },
    `This part of the tree has ${memberCount} of the family's ${formatCount(rows.length, "language")}.`,
    isNoClaim(clade) && " They are not all shown to be related.",
    createOutlierList("Elsewhere in the tree", outlierRows),
    createOutlierList("In this part, but not of the family", nonMemberRows),
  );
}

export function createFamilyLegend(clade) {
  if (core.familyNames.length <= 1) {
    return null;
  }
  const tipFamilies = getCladeRows(clade).map((row) => tree.families[row]);
  const families = rankByFrequency(tipFamilies).filter((family) => family >= 0);
  const coloredFamilies = families.filter((family) => getFamilyColor(family) !== core.neutralColor);
  return createElement(
    "div",
    { class: "legend" },
    coloredFamilies.map((family) =>
      createLink(
        getFamilyChanges(family),
        createSwatch(getFamilyColor(family)),
        core.familyNames[family],
      ),
    ),
    coloredFamilies.length < families.length &&
      createMutedSpan(createSwatch(core.neutralColor), "Other families"),
  );
}
