// The Tree view: the tree, and a sidebar with the map and the selection.
import { createBranchPanel } from "#report/components/branch-panel.js";
import { createClusterLinkSection } from "#report/components/cluster-links.js";
import {
  createCheckbox,
  createLink,
  createSelect,
  createToolbar,
} from "#report/components/controls.js";
import { createLanguagePanel } from "#report/components/language-panel.js";
import { createColumns } from "#report/components/layout.js";
import { createLegendEntry, createLineEntry } from "#report/components/legend.js";
import { createMap } from "#report/components/map.js";
import { createFamilyLegend, createOutlierNotice } from "#report/components/scope-controls.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  BRANCH_STROKE_WIDTH,
  CONFLICT_COLUMN_WIDTH,
  createLabeledTree,
  createOutlineTree,
} from "#report/components/tree-figure.js";
import {
  getSelectedLengths,
  NO_CLAIM_DASH_ARRAY,
  WEAK_DASH_ARRAY,
} from "#report/components/tree-layout.js";
import { createHeading, createHint, createMutedParagraph } from "#report/components/typography.js";
import { summarizeLanguages } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import {
  getBranchChanges,
  getScopeClade,
  hasTipLabels,
  MAX_LABELED_TIPS,
} from "#report/model/scope.js";
import {
  getSelectedBranch,
  getSelectedFamily,
  getSelectedLanguage,
  state,
} from "#report/model/state.js";
import {
  countTips,
  findContestedNodes,
  getCladeRows,
  getSupport,
  isNoClaim,
  loadConflictingSplit,
  tree,
} from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { COLORS, createCircle } from "#report/util/svg.js";

const MAX_CONTESTED_BRANCHES = 5;
const COLLAPSE_THRESHOLDS = ["50", "70", "90"];

/** Load up to `maxCount` distinct conflicting splits, starting with the selected branch's. */
async function loadVisibleConflicts(clade, maxCount) {
  // Several nodes may share a split, so more than `maxCount` are candidates.
  const nodes = state.rivals ? findContestedNodes(clade).slice(0, 4 * maxCount) : [];
  const selectedBranch = getSelectedBranch();
  if (selectedBranch !== null) {
    nodes.unshift(selectedBranch);
  }
  const splits = (await Promise.all(nodes.map(loadConflictingSplit))).filter(Boolean);
  const splitsByIndex = new Map(splits.map((split) => [split.splitIndex, split]));
  return [...splitsByIndex.values()].slice(0, maxCount);
}

function createTreeLegend(clade, hasConflicts) {
  return createElement(
    "div",
    { class: "legend muted" },
    core.replicateCount > 0 && [
      createLineEntry(`Support ${core.weakSupportThreshold}% or more`, {
        width: BRANCH_STROKE_WIDTH,
      }),
      createLineEntry("Weak", { "stroke-dasharray": WEAK_DASH_ARRAY }),
    ],
    isNoClaim(clade) &&
      createLineEntry("No claim: not shown to be related", {
        color: COLORS.noClaim,
        width: 1.4,
        "stroke-dasharray": NO_CLAIM_DASH_ARRAY,
      }),
    hasConflicts &&
      createLegendEntry(
        "Conflicting split, with its support",
        createCircle({ x: 16, y: 5, radius: 4, fill: COLORS.conflict }),
      ),
  );
}

function createTreeToolbar(clade) {
  const lengthOptions = [
    ["", tree.lengths.distances.name],
    ["ultrametric", tree.lengths.ultrametric.name],
  ];
  const collapseOptions = [
    ["", "Nothing"],
    ...COLLAPSE_THRESHOLDS.map((percent) => [percent, `Under ${percent}%`]),
  ];
  const hasConflicts = hasTipLabels() && findContestedNodes(clade).length > 0;
  const isLabelingOptional = getSelectedFamily() === null && countTips(clade) > MAX_LABELED_TIPS;
  return createToolbar(
    createSelect({ label: "Lengths", parameter: "lengths", options: lengthOptions }),
    core.replicateCount > 0 &&
      createSelect({ label: "Collapse", parameter: "collapse", options: collapseOptions }),
    hasConflicts && createCheckbox({ label: "Conflicting splits", parameter: "rivals" }),
    isLabelingOptional && createCheckbox({ label: "All names", parameter: "names" }),
  );
}

async function renderTreeColumn(clade, width) {
  const isLabeled = hasTipLabels();
  const maxConflictCount = Math.floor(width / 4 / CONFLICT_COLUMN_WIDTH);
  const conflictingSplits = isLabeled ? await loadVisibleConflicts(clade, maxConflictCount) : [];
  return [
    createTreeToolbar(clade),
    createOutlierNotice(),
    createHint(
      isLabeled
        ? "Choose a node to see the evidence for its branch, or a name to see that language's relatives."
        : "Choose a part of the tree, or search, to see names and support.",
    ),
    createElement(
      "div",
      { class: "figure" },
      createTreeLegend(clade, conflictingSplits.length > 0),
      isLabeled
        ? createLabeledTree(clade, { width, conflictingSplits })
        : createOutlineTree(clade, { width }),
      createFamilyLegend(clade),
      createMutedParagraph(
        getSelectedLengths().description,
        Number(state.collapse) > 0 &&
          ` Branches with support under ${state.collapse}% are collapsed.`,
      ),
    ),
  ];
}

function createContestedSection(clade) {
  const nodes = findContestedNodes(clade).slice(0, MAX_CONTESTED_BRANCHES);
  if (nodes.length === 0) {
    return null;
  }
  const table = createTable({
    columns: ["Branch", defineNumericColumn("Support"), defineNumericColumn("Conflict")],
    items: nodes,
    renderCells: (node) => [
      createLink(getBranchChanges(node), summarizeLanguages(getCladeRows(node))),
      `${getSupport(node)}%`,
      `${tree.conflictSupport[node]}%`,
    ],
  });
  return createElement(
    "section",
    { id: "contested-branches" },
    createHeading(2, "The most contested branches"),
    table,
  );
}

function createOverview(clade) {
  const isWholeTree = clade === tree.root;
  const listItems = core.findings.map((finding) => createElement("li", {}, finding));
  const findings = createElement(
    "section",
    { id: "findings" },
    createHeading(2, isWholeTree ? "What the run found" : "In the whole run"),
    createElement("ul", {}, listItems),
  );
  const contested = createContestedSection(clade);
  const links = createClusterLinkSection(getCladeRows(clade));
  return isWholeTree ? [findings, links, contested] : [contested, links, findings];
}

async function renderTreeSidebar(clade, width) {
  const branch = getSelectedBranch();
  if (branch !== null) {
    const highlightedRows = getCladeRows(branch);
    return [
      await createMap({ width, height: 170, highlightedRows }),
      await createBranchPanel(branch),
    ];
  }
  const row = getSelectedLanguage();
  return [
    await createMap({ width, height: 250 }),
    row === null ? createOverview(clade) : await createLanguagePanel(row),
  ];
}

export function renderTreeView() {
  const clade = getScopeClade();
  return createColumns({
    renderMain: (width) => renderTreeColumn(clade, width),
    renderSidebar: (width) => renderTreeSidebar(clade, width),
    sidebarFraction: 0.42,
  });
}
