// The Dates view: the dated clades in scope, and the checks of the calibrations.
import { createBranchPanel } from "#report/components/branch-panel.js";
import { createLink } from "#report/components/controls.js";
import {
  CALIBRATION_STYLE,
  createDatedTree,
  INTERVAL_STYLE,
} from "#report/components/dated-tree.js";
import { createLanguagePanel } from "#report/components/language-panel.js";
import { createColumns } from "#report/components/layout.js";
import { createLegendEntry, createLineEntry } from "#report/components/legend.js";
import { createTable } from "#report/components/tables.js";
import { WEAK_DASH_ARRAY } from "#report/components/tree-layout.js";
import {
  createBadge,
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createParagraph,
} from "#report/components/typography.js";
import { findDatedClades, loadDates } from "#report/model/dates.js";
import { describeNode, getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getBranchChanges, getScopeClade } from "#report/model/scope.js";
import { getSelectedBranch, getSelectedLanguage } from "#report/model/state.js";
import { createElement } from "#report/util/dom.js";
import { createCircle } from "#report/util/svg.js";
import { formatNumber } from "#report/util/text.js";

function createDatesLegend() {
  return createElement(
    "div",
    { class: "legend muted" },
    createLineEntry("95% interval of the age", INTERVAL_STYLE),
    createLegendEntry("Calibrated", createCircle({ x: 16, y: 5, ...CALIBRATION_STYLE })),
    core.replicateCount > 0 &&
      createLineEntry("Weak support", { "stroke-dasharray": WEAK_DASH_ARRAY }),
  );
}

function createDatesFigure(dates, width) {
  const clades = findDatedClades(dates, getScopeClade());
  const selectedRow = getSelectedLanguage();
  const isSelectionUndated = selectedRow !== null && !dates.agesByNode.has(selectedRow);
  const renderItem = (clade) =>
    createElement(
      "section",
      {},
      clades.length > 1 && createHeading(3, describeNode(clade)),
      createDatedTree(dates, clade, width),
    );
  return createElement(
    "div",
    { class: "figure" },
    isSelectionUndated && createNotice(`${getLanguageLabel(selectedRow)} is in no dated family.`),
    clades.length === 0
      ? createParagraph("No clade in view is dated.")
      : [
          createDatesLegend(),
          clades.map(renderItem),
          createMutedParagraph("A number is a node's median age. ", dates.description),
        ],
  );
}

function formatPrediction({ prediction: [age, minAge, maxAge], isConsistent }) {
  if (age === null) {
    return createMutedSpan("none");
  }
  return [
    formatNumber(age),
    createMutedSpan(` (${formatNumber(minAge)} to ${formatNumber(maxAge)}) `),
    !isConsistent && createBadge("negative", "conflict"),
  ];
}

function createDatesOverview({ notes, calibrations }) {
  const table = createTable({
    columns: ["Group", "Range", "Predicted by the others"],
    items: calibrations,
    renderCells: (calibration) => [
      createLink(getBranchChanges(calibration.node, "dates"), calibration.name),
      calibration.range,
      formatPrediction(calibration),
    ],
    isOneTabStop: true,
  });
  return createElement(
    "section",
    { id: "calibrations" },
    createHeading(2, "What the dates rest on"),
    createParagraph(
      "The ages assume the tree's topology, the calibrations, and a relaxed clock of change in the words. ",
      "The intervals do not cover an error in these assumptions.",
    ),
    createElement(
      "ul",
      {},
      notes.map((note) => createElement("li", {}, note)),
    ),
    createHeading(3, "Calibrations, in years before 2000"),
    table,
  );
}

function renderDatesSidebar(dates) {
  const branch = getSelectedBranch();
  if (branch !== null) {
    return createBranchPanel(branch);
  }
  const row = getSelectedLanguage();
  return row === null ? createDatesOverview(dates) : createLanguagePanel(row);
}

export async function renderDatesView() {
  const dates = await loadDates();
  return createColumns({
    renderMain: (width) => createDatesFigure(dates, width),
    renderSidebar: () => renderDatesSidebar(dates),
    sidebarFraction: 0.38,
  });
}
