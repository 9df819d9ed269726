// The Sounds view: the correspondence patterns, restricted to the languages in scope.
import {
  createAnnotatedWord,
  createCognateSetTable,
  createCorrespondenceLabel,
  createMissingDataNotices,
} from "#report/components/alignments.js";
import { createCombobox } from "#report/components/combobox.js";
import {
  createButton,
  createCheckbox,
  createLink,
  createToolbar,
} from "#report/components/controls.js";
import { createColumns } from "#report/components/layout.js";
import { createConceptLink } from "#report/components/links.js";
import { createMap } from "#report/components/map.js";
import {
  createPaginatedList,
  createTable,
  defineNumericColumn,
} from "#report/components/tables.js";
import {
  createDetails,
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createParagraph,
  createSwatch,
  createWord,
} from "#report/components/typography.js";
import { getLanguageLabel, getPaletteColor } from "#report/model/labels.js";
import { loadSection } from "#report/model/payload.js";
import { getScope } from "#report/model/scope.js";
import { state, updateState } from "#report/model/state.js";
import { findWordConcept, GAP, getExceptionSegments, loadWords } from "#report/model/words.js";
import { groupLargestFirst, insertSeparators } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { createRange } from "#report/util/math.js";
import { formatCount, formatNumber } from "#report/util/text.js";

const MAX_LABEL_SEGMENTS = 4;
const MAX_EXPANDED_REFLEXES = 24;

/** Find the patterns with two languages or more in scope, unless all of these have a gap. */
function findScopePatterns(section) {
  const { ids, siteCounts, reflexOffsets, reflexRows, reflexSegments, segmentNames } = section;
  const { hasRow } = getScope();
  return ids
    .map((id, index) => {
      const reflexes = createRange(reflexOffsets[index], reflexOffsets[index + 1]).filter(
        (reflex) => hasRow(reflexRows[reflex]),
      );
      return {
        id,
        siteCount: siteCounts[index],
        languageCount: reflexes.length,
        reflexesBySegment: groupLargestFirst(
          reflexes,
          (reflex) => segmentNames[reflexSegments[reflex]],
        ),
      };
    })
    .filter(
      ({ languageCount, reflexesBySegment }) =>
        languageCount > 1 && (reflexesBySegment.size > 1 || !reflexesBySegment.has(GAP)),
    );
}

/** Apply the `sound` and `differing` filters of the URL. */
function matchesFilters({ reflexesBySegment }) {
  const matchesSegment = !state.sound || reflexesBySegment.has(state.sound);
  return matchesSegment && (!state.differing || reflexesBySegment.size > 1);
}

function createPatternLabel({ reflexesBySegment }) {
  const segments = [...reflexesBySegment.keys()];
  return [
    createCorrespondenceLabel(segments.slice(0, MAX_LABEL_SEGMENTS)),
    segments.length > MAX_LABEL_SEGMENTS && " …",
  ];
}

function createReflexList({ reflexRows, reflexCounts, reflexTotals }, reflexes) {
  const entries = reflexes.map((reflex) => {
    const fraction = createMutedSpan(` ${reflexCounts[reflex]}/${reflexTotals[reflex]}`);
    return createElement("span", {}, getLanguageLabel(reflexRows[reflex]), fraction);
  });
  if (entries.length > MAX_EXPANDED_REFLEXES) {
    return createDetails(formatCount(entries.length, "language"), insertSeparators(entries));
  }
  return insertSeparators(entries);
}

/** Create the table and the map of a pattern's reflexes, with one color per segment. */
async function createReflexOverview(section, pattern, width) {
  const groups = [...pattern.reflexesBySegment].map(([segment, reflexes], index) => ({
    segment,
    reflexes,
    color: getPaletteColor(index),
  }));
  const colorByRow = new Map(
    groups.flatMap(({ reflexes, color }) =>
      reflexes.map((reflex) => [section.reflexRows[reflex], color]),
    ),
  );
  const table = createTable({
    items: groups,
    renderCells: ({ segment, reflexes, color }) => [
      [createSwatch(color), createWord(segment === GAP ? "none" : segment)],
      createReflexList(section, reflexes),
    ],
    className: "reflexes",
  });
  const map = await createMap({
    width,
    height: 240,
    highlightedRows: [...colorByRow.keys()],
    getColor: (row) => colorByRow.get(row),
  });
  return [table, map];
}

function createSetLink(words, word) {
  return createConceptLink(findWordConcept(words, word), { set: words.cognateSets[word] });
}

function createExceptionSection(words, patternId, { hasRow }) {
  const exceptionWords = Object.keys(words.exceptions)
    .map(Number)
    .filter(
      (word) =>
        hasRow(words.languageRows[word]) && getExceptionSegments(words, word, patternId).length > 0,
    );
  if (exceptionWords.length === 0) {
    return null;
  }
  const table = createTable({
    items: exceptionWords,
    renderCells: (word) => [
      getLanguageLabel(words.languageRows[word]),
      createAnnotatedWord(words, word),
      createSetLink(words, word),
    ],
    initialCount: 8,
  });
  return [createHeading(3, "Exceptions"), table];
}

/** Find the cognate sets with a site of the pattern and two words in scope, as [setId, members]. */
function findExampleSets(words, patternId, { hasRow }) {
  const { sitePatterns, cognateSets, languageRows } = words;
  const setIds = new Set(
    Object.keys(sitePatterns)
      .filter((setId) => sitePatterns[setId].includes(patternId))
      .map(Number),
  );
  const exampleWords = createRange(0, cognateSets.length).filter(
    (word) => setIds.has(cognateSets[word]) && hasRow(languageRows[word]),
  );
  return [...groupLargestFirst(exampleWords, (word) => cognateSets[word])].filter(
    ([, members]) => members.length > 1,
  );
}

function createExampleList(words, patternId, scope) {
  const exampleSets = findExampleSets(words, patternId, scope);
  if (exampleSets.length === 0) {
    return createMutedParagraph("This page has none of its cognate sets for these languages.");
  }
  const renderItem = ([setId, members]) =>
    createElement(
      "section",
      { class: "cognate-set" },
      createHeading(
        4,
        createSetLink(words, members[0]),
        " ",
        createMutedSpan(`cognate set ${setId}`),
      ),
      createCognateSetTable(words, members, { patternId, initialCount: 8 }),
    );
  return createPaginatedList({ items: exampleSets, renderItem, pageSize: 10, initialCount: 5 });
}

async function createPatternFigure(section, pattern, width) {
  const words = await loadWords();
  const scope = getScope();
  return createElement(
    "div",
    { class: "figure", id: "pattern" },
    createHeading(2, createPatternLabel(pattern), " ", createMutedSpan(`pattern ${pattern.id}`)),
    createMutedParagraph(
      `It occurs at ${formatCount(pattern.siteCount, "alignment site")}. `,
      "After each language: the sites where it has this reflex, of those that it attests.",
    ),
    await createReflexOverview(section, pattern, width),
    createExceptionSection(words, pattern.id, scope),
    createHeading(3, "Examples"),
    createExampleList(words, pattern.id, scope),
  );
}

function createPatternList(patterns, selectedPattern) {
  const table = createTable({
    columns: ["Sounds", defineNumericColumn("Sites"), defineNumericColumn("Languages")],
    items: patterns,
    renderCells: (pattern) => [
      createLink({ pattern: pattern.id }, createPatternLabel(pattern)),
      formatNumber(pattern.siteCount),
      formatNumber(pattern.languageCount),
    ],
    isSelected: (pattern) => pattern === selectedPattern,
    pageSize: 100,
    isOneTabStop: true,
  });
  return createElement("div", { id: "pattern-list", class: "scroll-list" }, table);
}

function buildSegmentOptions(patterns) {
  const segments = patterns.flatMap(({ reflexesBySegment }) => [...reflexesBySegment.keys()]);
  return [...groupLargestFirst(segments, (segment) => segment)].map(([segment, occurrences]) => ({
    label: segment,
    detail: formatCount(occurrences.length, "pattern"),
    searchKeys: [segment],
    onSelect: () => updateState({ sound: segment, pattern: null }),
  }));
}

function createFilterToolbar(patterns) {
  return createToolbar(
    createCombobox({
      id: "segment-filter",
      label: "Patterns with a sound",
      noun: "sound",
      value: state.sound,
      buildOptions: () => buildSegmentOptions(patterns),
    }),
    state.sound &&
      createButton("All sounds", () => updateState({ sound: null }), {
        "data-focus-fallback": "segment-filter",
      }),
    createCheckbox({ label: "Only where the languages differ", parameter: "differing" }),
  );
}

function createOmittedPatternsNotice({ ids, totalCount }) {
  return createNotice(
    `To stay small, this page has ${formatNumber(ids.length)} of the ${formatCount(totalCount, "pattern")}: `,
    "the most frequent of each group of related languages. All are in cldf/correspondences.csv.",
  );
}

export async function renderPatternsView() {
  const section = await loadSection("patterns");
  if (!section) {
    return [createHeading(2, "Sound correspondences"), createMissingDataNotices(await loadWords())];
  }
  const scopePatterns = findScopePatterns(section);
  const filteredPatterns = scopePatterns.filter(matchesFilters);
  const requestedPattern = scopePatterns.find(({ id }) => String(id) === state.pattern);
  const selectedPattern = requestedPattern ?? filteredPatterns[0];
  return [
    createFilterToolbar(scopePatterns),
    createMutedParagraph(
      "A correspondence pattern is a set of reflexes that recurs across alignment sites. ",
      "One with two or three sites can arise by chance.",
    ),
    section.ids.length < section.totalCount && createOmittedPatternsNotice(section),
    state.pattern &&
      !requestedPattern &&
      createNotice(
        `Pattern ${state.pattern} is not on this page for these languages. The most frequent one is shown instead.`,
      ),
    selectedPattern
      ? await createColumns({
          renderMain: (width) => createPatternFigure(section, selectedPattern, width),
          renderSidebar: () => createPatternList(filteredPatterns, selectedPattern),
          sidebarFraction: 0.3,
          isSidebarFirst: true,
          isSidebarLeft: true,
        })
      : createParagraph("No pattern recurs in these languages."),
  ];
}
