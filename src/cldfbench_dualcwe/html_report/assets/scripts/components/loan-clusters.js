// The loan clusters of a concept: sets of words that are connected by borrowing.
import { createPaginatedList } from "#report/components/tables.js";
import {
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createSwatch,
  createWord,
} from "#report/components/typography.js";
import { createWordTable, describeWordGroup } from "#report/components/word-groups.js";
import { state } from "#report/model/state.js";
import { getConceptWords } from "#report/model/words.js";
import { groupLargestFirst } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { formatCount } from "#report/util/text.js";

/** Find the clusters with a word in `scopeWords`. Each lists all its words, also those outside. */
export function findLoanClusters(words, concept, scopeWords) {
  const scopeClusters = new Set(scopeWords.map((word) => words.loanClusters[word]));
  const clusteredWords = getConceptWords(words, concept).filter(
    (word) => word in words.loanClusters && scopeClusters.has(words.loanClusters[word]),
  );
  return [...groupLargestFirst(clusteredWords, (word) => words.loanClusters[word])].map(
    ([id, members], index) => ({
      id,
      members,
      ...describeWordGroup(words, members, index),
      isSelected: String(id) === state.loan,
    }),
  );
}

function createLoanClusterSection(words, { id, members, rows, title, color, isSelected }) {
  const isDirectionKnown = members.some((word) => words.donorRows[word] >= 0);
  const detail = createMutedSpan(
    `loan cluster ${id}, in ${formatCount(rows.length, "language")}`,
    !isDirectionKnown && ", direction unknown",
  );
  return createElement(
    "section",
    { class: isSelected ? "loan-cluster selected" : "loan-cluster" },
    createHeading(3, createSwatch(color), createWord(title), " ", detail),
    createWordTable(words, members),
  );
}

export function createLoanSection(words, clusters) {
  return createElement(
    "section",
    { id: "loans" },
    createHeading(2, "Likely loans"),
    createMutedParagraph(
      "The words of a cluster are connected by borrowing. One of them may be the source.",
    ),
    createPaginatedList({
      items: clusters,
      renderItem: (cluster) => createLoanClusterSection(words, cluster),
      pageSize: Math.max(20, clusters.findIndex(({ isSelected }) => isSelected) + 1),
    }),
  );
}
