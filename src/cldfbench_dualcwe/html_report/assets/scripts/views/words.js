// The Words view: one concept's words in the languages in scope, grouped by cognate set.
import { createCognateSetTable, createMissingDataNotices } from "#report/components/alignments.js";
import { createButton, createToolbar } from "#report/components/controls.js";
import {
  createDerivationPanel,
  createProtoformSummary,
  getSelectedWord,
} from "#report/components/derivation-panel.js";
import { DOUBT_DEFINITION, describeCognateOrigin } from "#report/components/glossary.js";
import { createColumns } from "#report/components/layout.js";
import { createLoanSection, findLoanClusters } from "#report/components/loan-clusters.js";
import { createMap } from "#report/components/map.js";
import { createConceptCombobox } from "#report/components/search.js";
import { createPaginatedList } from "#report/components/tables.js";
import {
  createBadge,
  createCommand,
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createParagraph,
  createSwatch,
  createWord,
} from "#report/components/typography.js";
import {
  createGroupLegend,
  createGroupMap,
  createWordTable,
  describeWordGroup,
  getDistinctRows,
} from "#report/components/word-groups.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { findProtoforms, loadReconstruction } from "#report/model/reconstruction.js";
import { getScope } from "#report/model/scope.js";
import {
  getSelectedConcept,
  getSelectedLanguage,
  state,
  updateState,
} from "#report/model/state.js";
import { getConceptWords, loadWords } from "#report/model/words.js";
import { groupLargestFirst } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { compareLabels, formatCount } from "#report/util/text.js";

function isSetSelected(setId) {
  return String(setId) === state.set;
}

/** Split `scopeWords` into cognate sets, largest first, and singletons. A selected set is kept. */
function partitionWords(words, scopeWords) {
  const labeledWords = scopeWords.filter((word) => words.cognateSets?.[word]);
  const sets = [...groupLargestFirst(labeledWords, (word) => words.cognateSets[word])]
    .filter(([id, members]) => members.length > 1 || isSetSelected(id))
    .map(([id, members], index) => ({
      id,
      members,
      ...describeWordGroup(words, members, index),
      isSelected: isSetSelected(id),
    }));
  const groupedWords = new Set(sets.flatMap(({ members }) => members));
  return { sets, singletons: scopeWords.filter((word) => !groupedWords.has(word)) };
}

function createConceptToolbar(selectedConcept) {
  const { ids, names, isIncluded } = core.concepts;
  const sortedConcepts = [...names.keys()]
    .filter((concept) => isIncluded[concept] || concept === selectedConcept)
    .sort((first, second) => compareLabels(names[first], names[second]));

  function selectAdjacentConcept(offset) {
    const index = (sortedConcepts.indexOf(selectedConcept) + offset) % sortedConcepts.length;
    updateState({ concept: ids[sortedConcepts.at(index)], set: null, loan: null, word: null });
  }

  return createToolbar(
    createConceptCombobox(selectedConcept, (concept) =>
      isIncluded[concept] ? "" : "left out of this page",
    ),
    createButton("←", () => selectAdjacentConcept(-1), { "aria-label": "Previous concept" }),
    createButton("→", () => selectAdjacentConcept(1), { "aria-label": "Next concept" }),
  );
}

function createConceptSummary({ words, concept, scope, scopeWords }) {
  if (!core.concepts.isIncluded[concept]) {
    return createParagraph("Its words were left out of this page.");
  }
  if (scopeWords.length === 0) {
    return createParagraph("None of the languages in view has a word for it.");
  }
  const wordCount = formatCount(scopeWords.length, "word");
  const languageCount = formatCount(getDistinctRows(words, scopeWords).length, "language");
  return createMutedParagraph(
    `${wordCount} in ${languageCount}${scope.isWholeTree ? "" : " of those in view"}.`,
  );
}

function createSetSection(
  { words, reconstruction },
  { id, members, rows, title, color, isSelected },
) {
  const detail = createMutedSpan(`cognate set ${id}, in ${formatCount(rows.length, "language")}`);
  return createElement(
    "section",
    { class: isSelected ? "cognate-set selected" : "cognate-set" },
    createHeading(3, createSwatch(color), createWord(title), " ", detail),
    findProtoforms(reconstruction, members).map((protoform) =>
      createProtoformSummary(reconstruction, protoform),
    ),
    createCognateSetTable(words, members, { reconstruction }),
  );
}

function createSingletonSection({ words, reconstruction, scope, singletons }) {
  const title = `Words with no cognate${scope.isWholeTree ? "" : " among these languages"}`;
  return createElement(
    "section",
    { class: "singletons" },
    words.cognateSets && createHeading(3, title),
    createWordTable(words, singletons, reconstruction),
  );
}

/** Create notices for a selected language, cognate set or loan cluster that is not displayed. */
function createAbsenceNotices({ words, concept, scopeWords, sets, loanClusters }) {
  const row = getSelectedLanguage();
  const hasSelection = (groups) => groups.some(({ isSelected }) => isSelected);
  const isAttested = (wordIndices) => getDistinctRows(words, wordIndices).includes(row);
  const isUnattested = row !== null && core.concepts.isIncluded[concept] && !isAttested(scopeWords);
  const reason = isAttested(getConceptWords(words, concept))
    ? "is not among the languages in view"
    : "has no word for this concept";
  return [
    Boolean(isUnattested) && createNotice(`${getLanguageLabel(row)} ${reason}.`),
    Boolean(state.set) &&
      !hasSelection(sets) &&
      createNotice(`These words include no cognate set ${state.set}.`),
    Boolean(state.loan) &&
      !hasSelection(loanClusters) &&
      createNotice(`These words include no loan cluster ${state.loan}.`),
  ];
}

function createConceptFigure(viewModel) {
  const { words, concept, sets, singletons, loanClusters } = viewModel;
  const selectedRow = getSelectedLanguage();
  const isRequired = ({ isSelected, rows }) => isSelected || rows.includes(selectedRow);
  return createElement(
    "div",
    { class: "figure", id: "concept-words" },
    createHeading(2, core.concepts.names[concept]),
    createConceptSummary(viewModel),
    createAbsenceNotices(viewModel),
    createPaginatedList({
      items: sets,
      renderItem: (set) => createSetSection(viewModel, set),
      pageSize: 20,
      initialCount: Math.max(12, sets.findLastIndex(isRequired) + 1),
    }),
    singletons.length > 0 && createSingletonSection(viewModel),
    loanClusters.length > 0 && createLoanSection(words, loanClusters),
  );
}

function createWordLegend(words) {
  const createEntry = (...children) => createElement("span", {}, children);
  const createSampleCell = (className) =>
    createElement("span", { class: "segments" }, createElement("span", { class: className }, "a"));
  return createElement(
    "div",
    { class: "legend muted vertical" },
    createEntry(describeCognateOrigin()),
    words.alignments && [
      createEntry(createSampleCell("mismatch"), "Not the most frequent sound at its site"),
      createEntry(createSampleCell("exception"), "An exception to a correspondence pattern"),
      createEntry("≡ opens the site's pattern"),
    ],
    core.hasReconstruction && [
      createEntry(createBadge("neutral", "expected"), "What the sound laws predict instead"),
      createEntry("A blue word opens its derivation"),
    ],
    createEntry(createBadge("negative", "doubtful"), DOUBT_DEFINITION),
    words.hasLoans
      ? createEntry(
          createBadge("warning", "loan"),
          "Likely shared by borrowing. In a cluster, the direction is unknown",
        )
      : createEntry("Loans were not sought: ", createCommand("borrowings")),
  );
}

async function renderConceptSidebar(
  { words, reconstruction, scopeWords, sets, loanClusters },
  width,
) {
  const selectedWord = getSelectedWord(reconstruction);
  if (scopeWords.includes(selectedWord)) {
    return createDerivationPanel(words, reconstruction, selectedWord);
  }
  const rows = getDistinctRows(words, scopeWords);
  if (rows.length === 0) {
    return null;
  }
  const map = words.cognateSets
    ? await createGroupMap(sets, { width, otherRows: rows })
    : await createMap({ width, height: 250, highlightedRows: rows });
  return [
    sets.length > 0 && createHeading(3, "Cognate sets"),
    map,
    sets.length > 0 && createGroupLegend(sets, "set"),
    loanClusters.length > 0 && [
      createHeading(3, "Loan clusters"),
      await createGroupMap(loanClusters, { id: "loan-map", width, isConnected: true }),
      createGroupLegend(loanClusters, "loan"),
    ],
    Math.max(sets.length, loanClusters.length) > 1 &&
      map &&
      createMutedParagraph(
        "On a map, a language in several sets has the colour of the smallest. Choose one to see it alone.",
      ),
    words.cognateSets && createWordLegend(words),
  ];
}

export async function renderWordsView() {
  const [words, reconstruction] = await Promise.all([loadWords(), loadReconstruction()]);
  const scope = getScope();
  const concept = getSelectedConcept() ?? words.defaultConcept;
  const scopeWords = getConceptWords(words, concept).filter((word) =>
    scope.hasRow(words.languageRows[word]),
  );
  const viewModel = {
    words,
    reconstruction,
    concept,
    scope,
    scopeWords,
    ...partitionWords(words, scopeWords),
    loanClusters: findLoanClusters(words, concept, scopeWords),
  };
  const columns = await createColumns({
    renderMain: () => createConceptFigure(viewModel),
    renderSidebar: (width) => renderConceptSidebar(viewModel, width),
    sidebarFraction: 0.32,
  });
  return [createConceptToolbar(concept), createMissingDataNotices(words), columns];
}
