// The ages of the tree's nodes, in years before 2000.
import { core, loadSection } from "#report/model/payload.js";
import { findCommonAncestor, isInClade, isTip, tree } from "#report/model/tree.js";
import { formatNumber } from "#report/util/text.js";

function indexDates(section) {
  const findNode = (rowBounds) => findCommonAncestor(...rowBounds);
  const entries = section.ages.map(([age, minAge, maxAge], index) => [
    findNode(section.rowBounds[index]),
    { age, minAge, maxAge },
  ]);
  return {
    ...section,
    agesByNode: new Map(entries),
    calibrations: section.calibrations.map((calibration) => ({
      ...calibration,
      node: findNode(calibration.rowBounds),
    })),
  };
}

/** Load the section with `agesByNode` and each calibration's `node`, or null without dates. */
export function loadDates() {
  return core.hasDates ? loadSection("dates", indexDates) : null;
}

/** List the largest dated clades within `clade`, from top to bottom. */
export function findDatedClades({ agesByNode }, clade) {
  const isTop = (node) => node === clade || !agesByNode.has(tree.parents[node]);
  return [...agesByNode.keys()]
    .filter((node) => !isTip(node) && isInClade(node, clade) && isTop(node))
    .sort((first, second) => tree.startRows[first] - tree.startRows[second]);
}

export function formatAge({ age, minAge, maxAge }) {
  const interval = ` (95% interval ${formatNumber(minAge)} to ${formatNumber(maxAge)})`;
  return `${formatNumber(age)} years before 2000${minAge < maxAge ? interval : ""}`;
}
