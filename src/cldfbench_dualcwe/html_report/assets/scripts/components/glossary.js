// Definitions of the terms that the panels use, for readers who have only this file.
import { createDetails } from "#report/components/typography.js";
import { core } from "#report/model/payload.js";
import { createElement, setAttributes } from "#report/util/dom.js";
import { formatCount, formatNumber } from "#report/util/text.js";

export const DOUBT_DEFINITION = "The word's assignment to its cognate set has low confidence";
const TERM_DEFINITIONS = {
  Support:
    "The percentage of replicates, each a tree from a resample of the concepts, that have the branch, reduced if the root may lie inside it. It counts all similarity, retained or new.",
  "Conflicting split":
    "The most frequent division of the languages in those replicates that is incompatible with the branch.",
  Strength:
    "The bar of an item, from 0 to 1: the probability that it arose on the branch, reduced if it is irregular or doubtful.",
  Weight: "The sum of the strengths of the likely innovations.",
  "Alternative clade": "A competing grouping of one part of this clade with its sister.",
  innovation:
    "It most likely arose on this branch. Only shared innovations are evidence for a subgroup.",
  "innovation or retention":
    "It sets the group apart, but the tree does not tell whether it is old or new.",
  retention: "It was most likely there before the branch, and other languages have lost it.",
  loan: "It was most likely borrowed.",
  scattered:
    "It occurs in some members and also outside (homoplasy): an undetected loan, a parallel change or a wrong cognate set.",
  doubtful: `${DOUBT_DEFINITION}.`,
};

/** State who made the cognate sets. */
export function describeCognateOrigin() {
  const { automatic, dataset, user } = core.cognateOriginCounts;
  if (dataset + user === 0) {
    return "The cognate sets are automatic, and have errors. Check the words before you cite them.";
  }
  if (automatic === 0) {
    return `The cognate sets are ${user > 0 ? "annotated, not automatic" : "those of the dataset"}.`;
  }
  return `The cognate sets are automatic for ${formatCount(automatic, "word")}, and annotated for ${formatNumber(dataset + user)}.`;
}

export function createGlossary(definitions = TERM_DEFINITIONS) {
  const entries = Object.entries(definitions).map(([term, definition]) => [
    createElement("dt", {}, term),
    createElement("dd", {}, definition),
  ]);
  return setAttributes(createDetails("Key to the terms", createElement("dl", {}, entries)), {
    class: "glossary",
  });
}
