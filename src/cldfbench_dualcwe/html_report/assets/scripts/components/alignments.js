// Words with their badges, and alignments.
import { createLink, createToggleLink } from "#report/components/controls.js";
import { createTable } from "#report/components/tables.js";
import {
  createBadge,
  createCommand,
  createNotice,
  createWord,
} from "#report/components/typography.js";
import { getLanguageLabel, summarizeLanguages } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { findProtoforms } from "#report/model/reconstruction.js";
import { getSelectedLanguage } from "#report/model/state.js";
import {
  findWordConcept,
  GAP,
  getAlignedSegments,
  getConceptWords,
  getExceptionSegments,
  hasOmittedWords,
} from "#report/model/words.js";
import { insertSeparators, rankByFrequency, removeDuplicates } from "#report/util/collections.js";
import { createElement, setAttributes } from "#report/util/dom.js";
import { findMax } from "#report/util/math.js";
import { measureTextWidth } from "#report/util/svg.js";
import { formatCount, formatNumber } from "#report/util/text.js";

const SEGMENT_FONT_SIZE = 15;
const MIN_COLUMN_WIDTH = 25;
// A larger cognate set starts with its first TRUNCATED_ROW_COUNT rows.
const MAX_INITIAL_ROW_COUNT = 160;
const TRUNCATED_ROW_COUNT = 25;
// Stands for the row of pattern links among the word indices of a table.
const PATTERN_LINK_ROW = -1;

function formatSegment(segment) {
  return segment === GAP ? "–" : segment;
}

/** Join segments with colons, which are pale so that they are not read as length marks. */
export function createCorrespondenceLabel(segments) {
  return insertSeparators(
    segments.map((segment) => createWord(formatSegment(segment))),
    () => createElement("span", { class: "separator" }, " : "),
  );
}

/** Name a loan's donor or, if the direction is unknown, the other languages of its cluster. */
function createLoanBadge(words, word) {
  const { donorRows, loanClusters, languageRows } = words;
  if (donorRows[word] >= 0) {
    return createBadge("warning", `loan from ${getLanguageLabel(donorRows[word])}`);
  }
  const partnerRows = getConceptWords(words, findWordConcept(words, word))
    .filter((other) => other in loanClusters && loanClusters[other] === loanClusters[word])
    .map((other) => languageRows[other])
    .filter((row) => row !== languageRows[word]);
  const partners = summarizeLanguages(removeDuplicates(partnerRows), 2);
  return createBadge("warning", partners ? `loan cluster with ${partners}` : "loan");
}

/** Create a word, as a link to its derivation if `reconstruction` has one. */
export function createWordLink(words, word, reconstruction) {
  const spelling = createWord(words.spellings[word]);
  return reconstruction?.protoformsByWord.has(word)
    ? createToggleLink({ parameter: "word", value: word }, spelling)
    : spelling;
}

/** Create a word with badges for a loan, low confidence, and exceptions to patterns and laws. */
export function createAnnotatedWord(words, word, reconstruction = null) {
  const expectedForms = findProtoforms(reconstruction, [word])
    .map(({ expectedByWord }) => expectedByWord[word])
    .filter(Boolean);
  return [
    createWordLink(words, word, reconstruction),
    " ",
    word in words.donorRows && createLoanBadge(words, word),
    words.lowConfidenceWords.has(word) && createBadge("negative", "doubtful"),
    words.exceptions[word]?.map(([, segment, expected]) =>
      createBadge("negative", `${segment} for ${expected}`),
    ),
    expectedForms.map((segments) =>
      createBadge("neutral", `expected ${segments.replaceAll(" ", "")}`),
    ),
  ];
}

/** Compute the width in pixels of each column of `alignment`, an array of segment arrays. */
export function computeColumnWidths(alignment) {
  return alignment[0].map((_, column) => {
    const segments = removeDuplicates(alignment.map((row) => row[column] ?? ""));
    const textWidth = findMax(
      segments.map((segment) => measureTextWidth(segment, SEGMENT_FONT_SIZE)),
    );
    return Math.ceil(Math.max(MIN_COLUMN_WIDTH, 8 + textWidth));
  });
}

function createCell(content, className, width) {
  return createElement("span", { class: className, style: `width: ${width}px` }, content);
}

/** Create one row of an alignment. `getClassName(column)` styles a cell that is not a marker. */
export function createAlignmentRow(segments, { markers, columnWidths, getClassName }) {
  const cells = segments.map((segment, column) => {
    const className = markers.includes(segment) ? "marker" : getClassName(column);
    return createCell(formatSegment(segment), className, columnWidths[column]);
  });
  return createElement("div", { class: "segments" }, cells);
}

/** Extract the alignment of `members` without the columns in which all of them have a gap. */
function extractSetAlignment(words, members) {
  const fullRows = members.map((word) => getAlignedSegments(words, word));
  const columns = [...fullRows[0].keys()].filter((column) =>
    fullRows.some((segments) => segments[column] !== GAP),
  );
  const rows = fullRows.map((segments) => columns.map((column) => segments[column] ?? GAP));
  const sitePatterns = words.sitePatterns[words.cognateSets[members[0]]] ?? [];
  return {
    segmentsByWord: new Map(members.map((word, index) => [word, rows[index]])),
    columnWidths: computeColumnWidths(rows),
    patternIds: columns.map((column) => sitePatterns[column]),
    hasPatterns: sitePatterns.some(Boolean),
    consensus: columns.map((column) =>
      rankByFrequency(fullRows.map((segments) => segments[column])).find(
        (segment) => segment !== GAP,
      ),
    ),
  };
}

function createPatternLinkRow({ patternIds, consensus, columnWidths }) {
  const cells = patternIds.map((patternId, column) => {
    const link =
      patternId > 0 &&
      setAttributes(createLink({ view: "sounds", pattern: patternId }, "≡"), {
        title: `Pattern ${patternId}`,
        "aria-label": `The pattern at the site of ${consensus[column]}`,
      });
    return createCell(link, "marker", columnWidths[column]);
  });
  return createElement("div", { class: "segments" }, cells);
}

/**
 * Create the alignment of `members`, the words of one cognate set. It highlights the columns of
 * `patternId`, or without one the segments that differ from the consensus.
 */
export function createCognateSetTable(
  words,
  members,
  { patternId = null, initialCount, reconstruction } = {},
) {
  const alignment = extractSetAlignment(words, members);
  const { segmentsByWord, columnWidths, patternIds, consensus } = alignment;
  const selectedRow = getSelectedLanguage();

  function getCellClassName(word, column) {
    const segment = segmentsByWord.get(word)[column];
    if (getExceptionSegments(words, word, patternIds[column]).includes(segment)) {
      return "exception";
    }
    if (patternId !== null) {
      return patternIds[column] === patternId && "highlighted";
    }
    return segment !== consensus[column] && "mismatch";
  }

  function renderCells(word) {
    if (word === PATTERN_LINK_ROW) {
      return ["", "", createPatternLinkRow(alignment)];
    }
    return [
      getLanguageLabel(words.languageRows[word]),
      createAnnotatedWord(words, word, reconstruction),
      createAlignmentRow(segmentsByWord.get(word), {
        markers: words.markers,
        columnWidths,
        getClassName: (column) => getCellClassName(word, column),
      }),
    ];
  }

  const defaultInitialCount =
    members.length > MAX_INITIAL_ROW_COUNT ? TRUNCATED_ROW_COUNT : MAX_INITIAL_ROW_COUNT;
  return createTable({
    items: patternId === null && alignment.hasPatterns ? [PATTERN_LINK_ROW, ...members] : members,
    renderCells,
    isSelected: (word) => words.languageRows[word] === selectedRow,
    className: columnWidths.length > 5 ? "word-list wide-alignment" : "word-list",
    initialCount: initialCount ?? defaultInitialCount,
    isOneTabStop: true,
  });
}

function createOmittedWordsNotice(words) {
  const { ids, isIncluded } = core.concepts;
  const conceptCounts = `${formatNumber(isIncluded.filter(Boolean).length)} of the ${formatCount(ids.length, "concept")}`;
  const wordCounts = `${formatNumber(words.spellings.length)} of ${formatCount(core.formCount, "word")}`;
  return createNotice(
    `To stay small, this page has the words for ${conceptCounts}, the most stable first: ${wordCounts}. `,
    "All are in lingpy/wordlist.tsv, and a run on fewer languages shows more.",
  );
}

/** Create notices for missing cognate sets, missing alignments and omitted words. */
export function createMissingDataNotices(words) {
  return [
    !words.cognateSets &&
      createNotice(
        "This run has no cognate sets yet. ",
        createCommand("explain"),
        " adds them, with alignments, loans and the evidence for each branch.",
      ),
    words.cognateSets &&
      !words.alignments &&
      createNotice(
        "The cognate sets are not aligned. ",
        createCommand("cognates"),
        " aligns them.",
      ),
    hasOmittedWords(words) && createOmittedWordsNotice(words),
  ];
}
