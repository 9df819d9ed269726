// Links: pairs of clusters that are similar above chance, by descent or by contact.
import { createLink } from "#report/components/controls.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  createHeading,
  createMutedParagraph,
  createMutedSpan,
} from "#report/components/typography.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getBranchChanges } from "#report/model/scope.js";
import { findHighestAncestor, isNoClaim, tree } from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { formatCount } from "#report/util/text.js";

const MIN_DISPLAYED_P_VALUE = 0.0001;

/** Find the links of the clusters of `rows`, strongest first. */
export function findClusterLinks(rows) {
  const { clusters } = core.languages;
  const rowClusters = new Set(rows.map((row) => clusters[row]));
  return core.links.filter((link) => link.rows.some((row) => rowClusters.has(clusters[row])));
}

/** Name the cluster of `row` by that language, and link to the clade that contains it. */
function createClusterLabel(row) {
  const { clusters } = core.languages;
  const relativeCount = clusters.filter((cluster) => cluster === clusters[row]).length - 1;
  const clade = findHighestAncestor(row, (ancestor) => !isNoClaim(ancestor));
  const relatives = relativeCount > 0 ? ` and ${formatCount(relativeCount, "relative")}` : "";
  return createElement(
    "div",
    {},
    createLink(getBranchChanges(clade), getLanguageLabel(row), relatives),
    " ",
    createMutedSpan(core.familyNames[tree.families[clade]]),
  );
}

function formatPValue(pValue) {
  return pValue < MIN_DISPLAYED_P_VALUE ? `< ${MIN_DISPLAYED_P_VALUE}` : pValue.toFixed(4);
}

/** List the links of the clusters of `rows`, or return null if they have none. */
export function createClusterLinkSection(rows) {
  const links = findClusterLinks(rows);
  if (links.length === 0) {
    return null;
  }
  const { ids } = core.languages;
  const table = createTable({
    columns: ["Groups", defineNumericColumn("Similarity"), defineNumericColumn("p"), ""],
    items: links,
    renderCells: ({ rows: [firstRow, secondRow], similarity, pValue }) => [
      [firstRow, secondRow].map(createClusterLabel),
      similarity.toFixed(3),
      formatPValue(pValue),
      createLink({ view: "compare", language: ids[firstRow], other: ids[secondRow] }, "Compare"),
    ],
    initialCount: 5,
    isOneTabStop: true,
  });
  return createElement(
    "section",
    { id: "cluster-links" },
    createHeading(3, "Links between families"),
    createMutedParagraph(
      "These groups are similar above chance, but the words do not show whether by descent or by contact. ",
      "Each is named by its language that is closest to the other. The p-values are uncorrected.",
    ),
    table,
  );
}
