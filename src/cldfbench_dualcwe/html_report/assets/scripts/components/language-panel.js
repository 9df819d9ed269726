// The detail panel of a language: its nearest relatives, each with the most similar word pairs.
import { createClusterLinkSection } from "#report/components/cluster-links.js";
import { createLink } from "#report/components/controls.js";
import { createPanel } from "#report/components/layout.js";
import { createConceptLink, createLanguageLink } from "#report/components/links.js";
import { createAgeSummary } from "#report/components/node-age.js";
import { createNodeLawSection } from "#report/components/sound-laws.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  createHeading,
  createMutedParagraph,
  createParagraph,
  createWord,
} from "#report/components/typography.js";
import { getFamilyName, getLanguageLabel } from "#report/model/labels.js";
import { core, loadSection } from "#report/model/payload.js";
import { tree } from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { createRange } from "#report/util/math.js";
import { formatCount } from "#report/util/text.js";

function createWordPairTable(wordPairs, row, relativeRow) {
  const { pairKeys, offsets, concepts, lowerSpellings, upperSpellings, similarityPercents } =
    wordPairs;
  const pairKey = Math.min(row, relativeRow) * tree.tipCount + Math.max(row, relativeRow);
  const pairIndex = pairKeys.indexOf(pairKey);
  if (pairIndex < 0) {
    return null;
  }
  const spellings = row < relativeRow ? lowerSpellings : upperSpellings;
  const relativeSpellings = row < relativeRow ? upperSpellings : lowerSpellings;
  return createTable({
    columns: [
      "Concept",
      getLanguageLabel(row),
      getLanguageLabel(relativeRow),
      defineNumericColumn("Similarity"),
    ],
    items: createRange(offsets[pairIndex], offsets[pairIndex + 1]),
    renderCells: (index) => [
      createConceptLink(concepts[index]),
      createWord(spellings[index]),
      createWord(relativeSpellings[index]),
      (similarityPercents[index] / 100).toFixed(2),
    ],
    className: "fixed-layout",
  });
}

function createRelativeEntry(relatives, row, rank) {
  const { ids } = core.languages;
  const relativeRow = relatives.neighborRows[row][rank];
  const sharedCount = relatives.sharedConceptCounts[row][rank];
  const basis = sharedCount
    ? `from ${formatCount(sharedCount, "shared concept")}`
    : "estimated: they share no concept";
  return createElement(
    "div",
    { class: "relative" },
    createHeading(3, createLanguageLink(relativeRow)),
    createMutedParagraph(
      `Distance ${relatives.distances[row][rank].toFixed(3)}, ${basis}. `,
      createLink(
        { view: "compare", language: ids[row], other: ids[relativeRow] },
        "Compare all words",
      ),
    ),
    createWordPairTable(relatives.wordPairs, row, relativeRow),
  );
}

export async function createLanguagePanel(row) {
  const relatives = await loadSection("relatives");
  const { ids, names, glottocodes, conceptCounts } = core.languages;
  const deltaScore = relatives.deltaScores[row];
  const metadata = [
    ids[row],
    glottocodes[row],
    getFamilyName(row),
    formatCount(conceptCounts[row], "concept"),
    deltaScore !== null && `delta score ${deltaScore.toFixed(2)}`,
  ];
  const entries = relatives.neighborRows[row].map((_, rank) =>
    createRelativeEntry(relatives, row, rank),
  );
  return createPanel(
    { title: names[row], parameter: "language", openerKey: `node ${row}` },
    createMutedParagraph(metadata.filter(Boolean).join(" · ")),
    await createAgeSummary(row),
    await createNodeLawSection(row),
    createParagraph(
      entries.length > 0
        ? "Its nearest relatives, each with the most similar words."
        : "No demonstrated relative in this run. Its position in the tree makes no claim.",
    ),
    entries,
    createClusterLinkSection([row]),
  );
}
