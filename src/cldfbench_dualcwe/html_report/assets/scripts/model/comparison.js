// The comparison of two languages: their cognate pairs and recurring sound correspondences.
// A correspondence is two segments separated by a space, as in the `sound` parameter of the URL.
import { core } from "#report/model/payload.js";
import {
  GAP,
  getAlignedSegments,
  getComparableMask,
  getConceptWords,
} from "#report/model/words.js";
import { groupLargestFirst } from "#report/util/collections.js";
import { compareLabels } from "#report/util/text.js";

/**
 * Project a multiple alignment onto two words, dropping the columns where both have a gap.
 * `correspondences` has one entry per remaining column, which is null if the column is excluded,
 * and `patternIds` has each column's correspondence pattern, if any.
 */
function extractPairAlignment(words, firstWord, secondWord) {
  const firstSegments = getAlignedSegments(words, firstWord);
  const secondSegments = getAlignedSegments(words, secondWord);
  const firstMask = getComparableMask(words, firstWord);
  const secondMask = getComparableMask(words, secondWord);
  const columns = [...firstSegments.keys()].filter(
    (column) => firstSegments[column] !== GAP || secondSegments[column] !== GAP,
  );
  return {
    firstSegments: columns.map((column) => firstSegments[column]),
    secondSegments: columns.map((column) => secondSegments[column]),
    patternIds: columns.map((column) => words.sitePatterns[words.cognateSets[firstWord]]?.[column]),
    correspondences: columns.map((column) =>
      firstMask[column] && secondMask[column]
        ? `${firstSegments[column]} ${secondSegments[column]}`
        : null,
    ),
  };
}

/** Align one pair of words per shared cognate set. Of synonyms in one set, the first is used. */
function findCognatePairs(words, firstWords, secondWords) {
  const cognatePairs = [];
  const visitedSets = new Set();
  for (const firstWord of firstWords) {
    const setId = words.cognateSets?.[firstWord];
    if (!setId || visitedSets.has(setId)) {
      continue;
    }
    visitedSets.add(setId);
    const secondWord = secondWords.find((word) => words.cognateSets[word] === setId);
    if (secondWord !== undefined) {
      cognatePairs.push(extractPairAlignment(words, firstWord, secondWord));
    }
  }
  return cognatePairs;
}

/** Find the concepts attested in both languages, sorted by name, with their words and cognates. */
export function findSharedConcepts(words, firstRow, secondRow) {
  const { names } = core.concepts;
  const sharedConcepts = [];
  for (const concept of names.keys()) {
    const conceptWords = getConceptWords(words, concept);
    const firstWords = conceptWords.filter((word) => words.languageRows[word] === firstRow);
    const secondWords = conceptWords.filter((word) => words.languageRows[word] === secondRow);
    if (firstWords.length > 0 && secondWords.length > 0) {
      const cognatePairs = findCognatePairs(words, firstWords, secondWords);
      sharedConcepts.push({ concept, firstWords, secondWords, cognatePairs });
    }
  }
  return sharedConcepts.sort((first, second) =>
    compareLabels(names[first.concept], names[second.concept]),
  );
}

/** Count the correspondences that occur in two cognate sets or more, most frequent first. */
export function countRecurringCorrespondences(sharedConcepts) {
  const occurrences = sharedConcepts
    .flatMap(({ cognatePairs }) => cognatePairs)
    .flatMap((pair) =>
      pair.correspondences.filter(Boolean).map((correspondence) => ({ correspondence, pair })),
    );
  return [...groupLargestFirst(occurrences, ({ correspondence }) => correspondence)]
    .filter(([, group]) => group.some(({ pair }) => pair !== group[0].pair))
    .map(([correspondence, group]) => ({ correspondence, count: group.length }));
}

/** Count the sites of `correspondence` by pattern, as [patternId, count], most frequent first. */
export function countSitesByPattern(sharedConcepts, correspondence) {
  const patternIds = sharedConcepts
    .flatMap(({ cognatePairs }) => cognatePairs)
    .flatMap((pair) =>
      pair.patternIds.filter((id, column) => id && pair.correspondences[column] === correspondence),
    );
  return [...groupLargestFirst(patternIds, (id) => id)].map(([id, sites]) => [id, sites.length]);
}
