// Labels and colors of languages, families and clades. A language is identified by its row.
import { core } from "#report/model/payload.js";
import { getCladeChanges, getFamilyChanges } from "#report/model/scope.js";
import { state } from "#report/model/state.js";
import {
  countTips,
  findMainClade,
  getCladeRows,
  isInClade,
  isNoClaim,
  isTip,
  tree,
} from "#report/model/tree.js";
import { groupLargestFirst } from "#report/util/collections.js";
import { createRange } from "#report/util/math.js";
import { COLORS } from "#report/util/svg.js";
import { formatNumber } from "#report/util/text.js";

const listFormat = new Intl.ListFormat("en-GB");

export function getLanguageLabel(row) {
  return core.languages.labels[row];
}

export function getFamilyName(row) {
  return core.familyNames[tree.families[row]];
}

/** Format up to `maxCount` labels as "A, B and C", and more as "A, B and 5 others". */
export function summarizeLanguages(rows, maxCount = 3) {
  if (rows.length <= maxCount) {
    return listFormat.format(rows.map(getLanguageLabel));
  }
  const labels = rows.slice(0, maxCount - 1).map(getLanguageLabel);
  return `${labels.join(", ")} and ${formatNumber(rows.length - labels.length)} others`;
}

/** Name a node by its languages, and call it a clade only if it makes that claim. */
export function describeNode(node) {
  const languages = summarizeLanguages(getCladeRows(node));
  if (isTip(node)) {
    return languages;
  }
  return isNoClaim(node) ? `${languages}: no claim, not a clade` : `The clade of ${languages}`;
}

export function getPaletteColor(index) {
  return core.palette[index] ?? core.neutralColor;
}

/** Beyond the palette, the accent color is for the selected family or a run without families. */
export function getFamilyColor(family) {
  const isSelected = family >= 0 && core.familyNames[family] === state.family;
  const isAccented = isSelected || core.familyNames.length === 0;
  return core.palette[family] ?? (isAccented ? COLORS.accent : core.neutralColor);
}

/** Map each main clade to its family, for the families with `minTipCount` of `rows` or more. */
function mapMainCladesToFamilies(rows, minTipCount) {
  const familyByClade = new Map();
  for (const [family, members] of groupLargestFirst(rows, (row) => tree.families[row])) {
    if (family >= 0 && members.length >= minTipCount) {
      familyByClade.set(findMainClade(family), family);
    }
  }
  return familyByClade;
}

/**
 * Find disjoint clades to label between two rows, where there is no space for tip labels.
 * These are main clades of families, or else other clades, with `minTipCount` tips or more.
 * Each result has `node`, `label`, `family`, and the state `changes` that open it.
 */
export function findCladeLabels({ startRow, endRow, minTipCount }) {
  const rowCount = endRow - startRow;
  const familyByClade = mapMainCladesToFamilies(createRange(startRow, endRow), minTipCount);
  const mainClades = [...familyByClade.keys()];
  const cladeLabels = [];
  const queue = [tree.root];
  for (const node of queue) {
    const tipCount = countTips(node);
    if (
      tipCount < minTipCount ||
      tree.endRows[node] <= startRow ||
      tree.startRows[node] >= endRow
    ) {
      continue;
    }
    const isProperSubset =
      tree.startRows[node] >= startRow && tree.endRows[node] <= endRow && tipCount < rowCount;
    const isSmallClade = !isNoClaim(node) && tipCount <= rowCount / 5;
    if (isProperSubset && familyByClade.has(node)) {
      const family = familyByClade.get(node);
      const label = core.familyNames[family];
      cladeLabels.push({ node, label, family, changes: getFamilyChanges(family) });
    } else if (
      isProperSubset &&
      isSmallClade &&
      !mainClades.some((clade) => isInClade(clade, node))
    ) {
      const family = tree.families[node];
      const label = summarizeLanguages(getCladeRows(node), 2);
      cladeLabels.push({ node, label, family, changes: getCladeChanges(node) });
    } else {
      queue.push(...tree.children[node]);
    }
  }
  return cladeLabels.sort(
    (first, second) => tree.startRows[first.node] - tree.startRows[second.node],
  );
}
