// The Compare view: the words of two languages, and their sound correspondences.
import {
  computeColumnWidths,
  createAlignmentRow,
  createAnnotatedWord,
  createCorrespondenceLabel,
  createMissingDataNotices,
} from "#report/components/alignments.js";
import { findClusterLinks } from "#report/components/cluster-links.js";
import { createCombobox } from "#report/components/combobox.js";
import {
  createButton,
  createCheckbox,
  createLink,
  createToggleLink,
  createToolbar,
} from "#report/components/controls.js";
import { enableRovingTabindex } from "#report/components/hit-targets.js";
import { createColumns } from "#report/components/layout.js";
import { createConceptLink } from "#report/components/links.js";
import { buildLanguageOptions } from "#report/components/search.js";
import { createTable } from "#report/components/tables.js";
import {
  createBadge,
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createParagraph,
} from "#report/components/typography.js";
import {
  countRecurringCorrespondences,
  countSitesByPattern,
  findSharedConcepts,
} from "#report/model/comparison.js";
import { getDistance, hasExactDistances, loadDistances } from "#report/model/distances.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { core, loadSection } from "#report/model/payload.js";
import { CLEARED_SCOPE, getScope } from "#report/model/scope.js";
import { getSelectedLanguage, state, updateState } from "#report/model/state.js";
import { tree } from "#report/model/tree.js";
import { hasOmittedWords, loadWords } from "#report/model/words.js";
import { insertSeparators } from "#report/util/collections.js";
import { createElement, setAttributes } from "#report/util/dom.js";
import { formatCount, formatNumber } from "#report/util/text.js";

function selectLanguagePair(firstRow, secondRow) {
  const { ids } = core.languages;
  updateState({ language: ids[firstRow], other: ids[secondRow], sound: null });
}

function createLanguageCombobox({ id, label, row, onSelect }) {
  return createCombobox({
    id,
    label,
    noun: "language",
    value: getLanguageLabel(row),
    buildOptions: () => buildLanguageOptions(onSelect),
  });
}

function createPairToolbar(firstRow, secondRow) {
  return createToolbar(
    createLanguageCombobox({
      id: "first-language",
      label: "First language",
      row: firstRow,
      onSelect: (row) => selectLanguagePair(row, secondRow),
    }),
    createLanguageCombobox({
      id: "second-language",
      label: "Second language",
      row: secondRow,
      onSelect: (row) => selectLanguagePair(firstRow, row),
    }),
    createButton("Swap", () => selectLanguagePair(secondRow, firstRow)),
  );
}

function isIdentity({ correspondence }) {
  const [firstSegment, secondSegment] = correspondence.split(" ");
  return firstSegment === secondSegment;
}

function createCorrespondenceChip({ correspondence, count }) {
  const link = createToggleLink(
    { parameter: "sound", value: correspondence },
    createCorrespondenceLabel(correspondence.split(" ")),
    createMutedSpan(` ×${count}`),
  );
  return setAttributes(link, { class: "chip" });
}

function createChipGroup(title, entries) {
  const chips = createElement("div", { class: "chips" }, entries.map(createCorrespondenceChip));
  return entries.length > 0 && [createHeading(3, title), enableRovingTabindex(chips, "a")];
}

function createCorrespondenceSection({ sharedConcepts, firstRow, secondRow }) {
  const entries = countRecurringCorrespondences(sharedConcepts);
  const changedEntries = entries.filter((entry) => !isIdentity(entry));
  const pairLabel = `${getLanguageLabel(firstRow)} : ${getLanguageLabel(secondRow)}`;
  return createElement(
    "section",
    { id: "correspondences", class: "scroll-list" },
    createHeading(2, "Correspondences"),
    entries.length > 0
      ? createMutedParagraph(`${pairLabel}, with their frequencies. Choose one to see its words.`)
      : createParagraph("No pair of sounds recurs in their cognates."),
    createChipGroup("Different sounds", changedEntries),
    createChipGroup("The same sound", entries.filter(isIdentity)),
  );
}

function createPairAlignment(words, { firstSegments, secondSegments, correspondences }) {
  if (!words.alignments) {
    return createBadge("positive", "cognate");
  }

  function getClassName(column) {
    if (correspondences[column] === state.sound) {
      return "highlighted";
    }
    return firstSegments[column] !== secondSegments[column] && "mismatch";
  }

  const options = {
    markers: words.markers,
    columnWidths: computeColumnWidths([firstSegments, secondSegments]),
    getClassName,
  };
  return createElement(
    "div",
    { class: "pair-alignment" },
    createAlignmentRow(firstSegments, options),
    createAlignmentRow(secondSegments, options),
  );
}

function hasCognates({ cognatePairs }) {
  return cognatePairs.length > 0;
}

/** Apply the `sound` and `cognate` filters of the URL. */
function filterConcepts({ words, sharedConcepts }) {
  if (state.sound) {
    return sharedConcepts.filter(({ cognatePairs }) =>
      cognatePairs.some(({ correspondences }) => correspondences.includes(state.sound)),
    );
  }
  return state.cognate && words.cognateSets ? sharedConcepts.filter(hasCognates) : sharedConcepts;
}

/** Describe the distance of a pair, of which a large run may have only the mean of a block. */
function describePairDistance({ distances, relatives, firstRow, secondRow }) {
  const isExact = hasExactDistances(distances, Math.abs(firstRow - secondRow) + 1);
  const findRelativeDistance = (row, otherRow) =>
    relatives.distances[row][relatives.neighborRows[row].indexOf(otherRow)];
  const storedDistance = getDistance(distances, firstRow, secondRow, isExact);
  const exactDistance = isExact
    ? storedDistance
    : (findRelativeDistance(firstRow, secondRow) ?? findRelativeDistance(secondRow, firstRow));
  if (exactDistance !== undefined) {
    return `Their distance is ${exactDistance.toFixed(2)}.`;
  }
  const { blockSize } = distances;
  return `Their distance is about ${storedDistance.toFixed(2)}, the mean of ${blockSize} by ${blockSize} languages around them in the tree.`;
}

function createPairSummary(comparison) {
  const { words, sharedConcepts } = comparison;
  const cognateCount = sharedConcepts.filter(hasCognates).length;
  return createMutedParagraph(
    describePairDistance(comparison),
    ` Both have words for ${formatCount(sharedConcepts.length, "concept")}`,
    hasOmittedWords(words) && " on this page",
    words.cognateSets ? `, and cognates for ${formatNumber(cognateCount)}.` : ".",
  );
}

/** Link to the patterns under Sounds in which the selected correspondence occurs. */
function createPatternLinks({ sharedConcepts, firstRow, secondRow }) {
  const { hasRow } = getScope();
  const scopeChanges = hasRow(firstRow) && hasRow(secondRow) ? {} : CLEARED_SCOPE;
  const links = countSitesByPattern(sharedConcepts, state.sound).map(([id, count]) => [
    createLink({ view: "sounds", pattern: id, ...scopeChanges }, `pattern ${id}`),
    createMutedSpan(` ×${count}`),
  ]);
  return links.length > 0
    ? [" Under Sounds: ", insertSeparators(links), "."]
    : " It is in no pattern under Sounds.";
}

/** State which concepts the filter keeps. Unlike the filter's control, this is exported. */
function createFilterCaption(comparison, conceptCount) {
  const prefix = `Only the ${formatCount(conceptCount, "concept")} with `;
  if (state.sound) {
    const label = createCorrespondenceLabel(state.sound.split(" "));
    return createElement(
      "p",
      { id: "filter-caption" },
      prefix,
      label,
      ".",
      createPatternLinks(comparison),
    );
  }
  return (
    conceptCount < comparison.sharedConcepts.length &&
    createElement("p", { id: "filter-caption" }, prefix, "cognates.")
  );
}

function createFilterControl() {
  if (state.sound) {
    return createButton("Show all words", () => updateState({ sound: null }), {
      "data-focus-fallback": `sound ${state.sound}`,
    });
  }
  return createCheckbox({ label: "Cognates only", parameter: "cognate" });
}

function createWordPairFigure(comparison) {
  const { words, firstRow, secondRow } = comparison;
  const { clusters } = core.languages;
  const labels = [firstRow, secondRow].map(getLanguageLabel);
  const concepts = filterConcepts(comparison);
  const isLinked = findClusterLinks([firstRow]).some(({ rows }) =>
    rows.some((row) => clusters[row] === clusters[secondRow]),
  );
  const createWordLine = (word) => createElement("div", {}, createAnnotatedWord(words, word));
  return createElement(
    "div",
    { class: "figure", id: "word-pairs" },
    createHeading(2, labels.join(" and ")),
    createPairSummary(comparison),
    clusters[firstRow] !== clusters[secondRow] &&
      createNotice(
        "These two are not shown to be related. ",
        isLinked
          ? "Their groups are similar above chance, by descent or by contact."
          : "Similar words may be loans or chance resemblances.",
      ),
    words.cognateSets && createToolbar(createFilterControl()),
    createFilterCaption(comparison, concepts.length),
    createTable({
      columns: ["Concept", ...labels, words.cognateSets ? "Cognates" : ""],
      items: concepts,
      isOneTabStop: true,
      renderCells: ({ concept, firstWords, secondWords, cognatePairs }) => [
        createConceptLink(concept),
        firstWords.map(createWordLine),
        secondWords.map(createWordLine),
        cognatePairs.map((pair) => createPairAlignment(words, pair)),
      ],
      className: "word-pairs",
    }),
  );
}

export async function renderComparisonView() {
  const [words, distances, relatives] = await Promise.all([
    loadWords(),
    loadDistances(),
    loadSection("relatives"),
  ]);
  const firstRow = getSelectedLanguage() ?? getScope().rows.at(-1);
  const defaultSecondRow = relatives.neighborRows[firstRow][0] ?? (firstRow + 1) % tree.tipCount;
  const secondRow = getSelectedLanguage("other") ?? defaultSecondRow;
  const toolbar = createPairToolbar(firstRow, secondRow);
  if (firstRow === secondRow) {
    return [toolbar, createParagraph("Choose two different languages.")];
  }
  const sharedConcepts = findSharedConcepts(words, firstRow, secondRow);
  const comparison = { words, distances, relatives, sharedConcepts, firstRow, secondRow };
  const columns = await createColumns({
    renderMain: () => createWordPairFigure(comparison),
    renderSidebar: () => words.alignments && createCorrespondenceSection(comparison),
    sidebarFraction: 0.3,
    isSidebarFirst: true,
  });
  return [toolbar, createMissingDataNotices(words), columns];
}
