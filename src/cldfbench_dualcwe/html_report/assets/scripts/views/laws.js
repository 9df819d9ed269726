// The view "Sound laws": the proto-languages with their laws by branch, or one law with its words.
import { createWordLink } from "#report/components/alignments.js";
import { createCombobox } from "#report/components/combobox.js";
import { createButton, createLink, createToolbar } from "#report/components/controls.js";
import { createDerivationPanel, getSelectedWord } from "#report/components/derivation-panel.js";
import { createGlossary, describeCognateOrigin } from "#report/components/glossary.js";
import { createColumns } from "#report/components/layout.js";
import { createConceptLink } from "#report/components/links.js";
import { createMap } from "#report/components/map.js";
import {
  createBranchLink,
  createLawLink,
  createLawTable,
  formatProbability,
  LAW_DEFINITIONS,
} from "#report/components/sound-laws.js";
import { createPaginatedList, createTable } from "#report/components/tables.js";
import {
  createCommand,
  createDetails,
  createHeading,
  createHint,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createParagraph,
  createWord,
} from "#report/components/typography.js";
import { getLanguageLabel } from "#report/model/labels.js";
import { loadReconstruction, rankLaws } from "#report/model/reconstruction.js";
import { getScope } from "#report/model/scope.js";
import { getSelectedLanguage, state, updateState } from "#report/model/state.js";
import { findWordConcept, GAP, loadWords } from "#report/model/words.js";
import { groupLargestFirst, insertSeparators } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { formatCount, formatNumber } from "#report/util/text.js";

const MAX_INITIAL_REFLEXES = 6;

/** Keep the laws of the selected language or else of the scope, and apply the `sound` filter. */
function createLawFilter({ rowsByBranch }, { hasRow }) {
  const selectedRow = getSelectedLanguage();
  return ({ branch, segments }) =>
    (!state.sound || segments.includes(state.sound)) &&
    (selectedRow === null
      ? rowsByBranch[branch].some(hasRow)
      : rowsByBranch[branch].includes(selectedRow));
}

function buildLawSegmentOptions({ laws }) {
  const segments = laws.flatMap((law) => law.segments).filter((segment) => segment !== GAP);
  return [...groupLargestFirst(segments, (segment) => segment).keys()].map((segment) => ({
    label: segment,
    searchKeys: [segment],
    onSelect: () => updateState({ sound: segment }),
  }));
}

function createProtoLanguageSection(reconstruction, protoLanguage) {
  const { id, branch, inventory, wordCount, regularCount } = protoLanguage;
  const segments = inventory.map(([segment, count]) =>
    createElement(
      "span",
      {},
      createWord(`*${segment}`),
      createMutedSpan(` ${formatNumber(count)}`),
    ),
  );
  return createElement(
    "section",
    { class: "proto-language" },
    createHeading(3, id),
    createParagraph(
      "The ancestor of ",
      createBranchLink(reconstruction, branch),
      `. The laws derive ${formatNumber(regularCount)} of the ${formatCount(wordCount, reconstruction.unit)} that have a proto-form.`,
    ),
    createDetails(
      `Its inventory of ${formatCount(inventory.length, "segment")}, with their frequencies`,
      createElement("div", { class: "legend" }, segments),
    ),
  );
}

function createBranchLawList(reconstruction, laws) {
  const groups = [...Map.groupBy(laws, ({ branch }) => branch)];
  const renderItem = ([branch, branchLaws]) =>
    createElement(
      "section",
      { class: "branch-laws" },
      createHeading(3, createBranchLink(reconstruction, branch)),
      createLawTable(branchLaws),
    );
  return createPaginatedList({ items: groups, renderItem, pageSize: 60 });
}

function createLawOverview(reconstruction) {
  const { protoLanguages, rowsByBranch } = reconstruction;
  const scope = getScope();
  const selectedRow = getSelectedLanguage();
  const isInView = selectedRow === null ? scope.hasRow : (row) => row === selectedRow;
  const laws = rankLaws(
    reconstruction,
    reconstruction.laws.filter(createLawFilter(reconstruction, scope)),
  );
  const subject =
    selectedRow === null ? "Sound laws" : `The sound laws of ${getLanguageLabel(selectedRow)}`;
  const toolbar = createToolbar(
    createCombobox({
      id: "segment-filter",
      label: "Laws with a sound",
      noun: "sound",
      value: state.sound,
      buildOptions: () => buildLawSegmentOptions(reconstruction),
    }),
    state.sound &&
      createButton("All sounds", () => updateState({ sound: null }), {
        "data-focus-fallback": "segment-filter",
      }),
  );
  return [
    toolbar,
    createElement(
      "div",
      { class: "figure prose", id: "law-overview" },
      createHeading(2, subject, state.sound && [" with ", createWord(state.sound)]),
      createMutedParagraph(
        "The reconstruction is automatic, and depends on the tree and its root. ",
        describeCognateOrigin(),
      ),
      createGlossary(LAW_DEFINITIONS),
      createPaginatedList({
        items: protoLanguages.filter(({ branch }) => rowsByBranch[branch].some(isInView)),
        renderItem: (protoLanguage) => createProtoLanguageSection(reconstruction, protoLanguage),
        pageSize: 20,
        initialCount: 3,
      }),
      laws.length > 0
        ? createBranchLawList(reconstruction, laws)
        : createParagraph("No law was found."),
    ),
  ];
}

/** List words with their languages. The selected language comes first. */
function createReflexLinks(words, reconstruction, reflexes) {
  const selectedRow = getSelectedLanguage();
  const isSelected = (word) => words.languageRows[word] === selectedRow;
  const entries = reflexes
    .toSorted((first, second) => isSelected(second) - isSelected(first))
    .slice(0, MAX_INITIAL_REFLEXES)
    .map((word) => [
      createMutedSpan(getLanguageLabel(words.languageRows[word]), " "),
      createWordLink(words, word, reconstruction),
    ]);
  const omittedCount = reflexes.length - entries.length;
  return [
    insertSeparators(entries),
    omittedCount > 0 && createMutedSpan(` and ${formatNumber(omittedCount)} more`),
  ];
}

function createLawSetSection({ words, reconstruction, law }, { id, title, setIds, totalCount }) {
  const branchRows = new Set(reconstruction.rowsByBranch[law.branch]);
  const isBelowBranch = (word) => branchRows.has(words.languageRows[word]);
  const setIdSet = new Set(setIds);
  const protoforms = reconstruction.protoforms.filter(
    (protoform) => setIdSet.has(protoform.setId) && protoform.words.some(isBelowBranch),
  );
  const table = createTable({
    columns: ["Concept", "Proto-form", "Reflexes"],
    items: protoforms,
    renderCells: ({ notation, words: members }) => [
      createConceptLink(findWordConcept(words, members[0]), { set: words.cognateSets[members[0]] }),
      createWord(notation),
      createReflexLinks(words, reconstruction, members.filter(isBelowBranch)),
    ],
    className: "law-sets",
    initialCount: 15,
    isOneTabStop: true,
  });
  const omittedCount = totalCount - protoforms.length;
  return createElement(
    "section",
    { id },
    createHeading(3, title, " ", createMutedSpan(formatCount(totalCount, "cognate set"))),
    protoforms.length > 0 && table,
    omittedCount > 0 &&
      createMutedParagraph(
        `This page has no proto-form for ${formatNumber(omittedCount)} of them. All are in cldf/sound-changes.csv.`,
      ),
  );
}

function describeDirection({ isDirected, isNotational, directionProbability }) {
  const direction = isDirected
    ? `The probability of this direction is ${formatProbability(directionProbability)}.`
    : "The data do not tell the direction, so this is only a correspondence.";
  return isNotational ? `${direction} It is probably a difference of transcription.` : direction;
}

function createLawFigure(viewModel) {
  const { reconstruction, law } = viewModel;
  const laterLaws = law.laterLaws.map((index) => createLawLink(reconstruction.laws[index]));
  return createElement(
    "div",
    { class: "figure", id: "law" },
    createHeading(2, createWord(law.rule)),
    createParagraph(
      "On the branch of ",
      createBranchLink(reconstruction, law.branch),
      `. ${describeDirection(law)}`,
      laterLaws.length > 0 && [" It preceded ", insertSeparators(laterLaws), "."],
    ),
    createLawSetSection(viewModel, {
      id: "law-examples",
      title: "Examples",
      setIds: law.supportingSets,
      totalCount: law.count,
    }),
    createLawSetSection(viewModel, {
      id: "law-exceptions",
      title: "Exceptions",
      setIds: law.exceptionSets,
      totalCount: law.exceptionCount,
    }),
  );
}

async function renderLawSidebar({ words, reconstruction, law }, width) {
  const word = getSelectedWord(reconstruction);
  if (word !== null) {
    return createDerivationPanel(words, reconstruction, word);
  }
  return [
    await createMap({
      width,
      height: 220,
      highlightedRows: reconstruction.rowsByBranch[law.branch],
    }),
    createHint("Choose a word to see its derivation."),
    createMutedParagraph(describeCognateOrigin()),
    createGlossary(LAW_DEFINITIONS),
  ];
}

export async function renderLawsView() {
  const reconstruction = await loadReconstruction();
  if (!reconstruction) {
    return [
      createHeading(2, "Sound laws"),
      createNotice(
        createCommand("reconstruct"),
        " adds proto-forms and sound laws to this report.",
      ),
    ];
  }
  if (!state.law) {
    return createLawOverview(reconstruction);
  }
  const law = reconstruction.laws.find(({ index }) => String(index) === state.law);
  const overviewLink = createToolbar(createLink({ view: "laws" }, "← All sound laws"));
  if (!law) {
    return [overviewLink, createNotice(`This run has no sound law “${state.law}”.`)];
  }
  const viewModel = { words: await loadWords(), reconstruction, law };
  const columns = await createColumns({
    renderMain: () => createLawFigure(viewModel),
    renderSidebar: (width) => renderLawSidebar(viewModel, width),
    sidebarFraction: 0.34,
  });
  return [overviewLink, columns];
}
