// Links to sound laws and their branches, and tables of laws.
import { createLink } from "#report/components/controls.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  createBadge,
  createHeading,
  createMutedSpan,
  createParagraph,
  createWord,
} from "#report/components/typography.js";
import { summarizeLanguages } from "#report/model/labels.js";
import { findNodeLaws, loadReconstruction } from "#report/model/reconstruction.js";
import { getBranchChanges, getCladeChanges } from "#report/model/scope.js";
import { isTip } from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { formatNumber } from "#report/util/text.js";

export const LAW_DEFINITIONS = {
  "*p > f / #_":
    "Proto-segment p became f at the start of a word. _ is its position, # a word edge, + a morpheme boundary, and ∅ no segment.",
  "l : r": "A regular correspondence whose direction the data do not tell.",
  Sets: "The cognate sets that show the change.",
  Exceptions: "The cognate sets that meet its condition and do not show it.",
  Direction: "The probability that the change ran in the direction shown, and not in reverse.",
  notation: "Probably a difference between transcribers, and no sound change.",
  "*p|f a (ʔ)": "A proto-form with close runners-up: p or else f, and a ʔ that may be absent.",
};

export function createLawLink({ index, rule, isNotational }) {
  return [
    createLink({ view: "laws", law: index }, createWord(rule)),
    isNotational && [" ", createBadge("neutral", "notation")],
  ];
}

/** Name a branch by its languages, as a link if the run's tree has that branch. */
export function createBranchLink({ rowsByBranch, treeNodes }, branch) {
  const label = summarizeLanguages(rowsByBranch[branch]);
  const node = treeNodes[branch];
  return node === null ? label : createLink(getBranchChanges(node), label);
}

export function formatProbability(probability) {
  return probability < 0.01 ? "under 0.01" : probability.toFixed(2);
}

/** `options` are those of `createTable`. */
export function createLawTable(laws, options = {}) {
  return createTable({
    columns: ["Law", ...["Sets", "Exceptions", "Direction"].map(defineNumericColumn)],
    items: laws,
    renderCells: (law) => [
      createLawLink(law),
      formatNumber(law.count),
      formatNumber(law.exceptionCount),
      law.isDirected ? formatProbability(law.directionProbability) : "unknown",
    ],
    className: "laws",
    isOneTabStop: true,
    ...options,
  });
}

/** Create the section of a node's panel that lists the laws of its branch. */
export async function createNodeLawSection(node) {
  const reconstruction = await loadReconstruction();
  if (!reconstruction?.treeNodes.includes(node)) {
    return null;
  }
  const laws = findNodeLaws(reconstruction, node);
  const isProtoLanguage = reconstruction.branchParents[reconstruction.treeNodes.indexOf(node)] < 0;
  const link = isTip(node)
    ? createLink({ view: "laws" }, "All its laws, with the inherited ones")
    : createLink({ view: "laws", ...getCladeChanges(node) }, "All laws within this clade");
  return createElement(
    "section",
    { id: "node-laws" },
    !isProtoLanguage && [
      createHeading(3, "Sound laws on this branch ", createMutedSpan(formatNumber(laws.length))),
      laws.length > 0 && createLawTable(laws, { initialCount: 5 }),
    ],
    createParagraph(link),
  );
}
