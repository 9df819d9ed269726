// Groups of one concept's words, such as cognate sets and loan clusters, with their map and legend.
// A group has `id`, `members`, `isSelected` and the fields of `describeWordGroup`.
import { createAnnotatedWord } from "#report/components/alignments.js";
import { createToggleLink } from "#report/components/controls.js";
import { enableRovingTabindex } from "#report/components/hit-targets.js";
import { createMap } from "#report/components/map.js";
import { createTable } from "#report/components/tables.js";
import { createMutedSpan, createSwatch, createWord } from "#report/components/typography.js";
import { getLanguageLabel, getPaletteColor } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getSelectedLanguage } from "#report/model/state.js";
import { rankByFrequency, removeDuplicates } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";

export function getDistinctRows(words, wordIndices) {
  return removeDuplicates(wordIndices.map((word) => words.languageRows[word]));
}

/** Return the `rows`, `title` and `color` of the group that is at `index` by descending size. */
export function describeWordGroup(words, members, index) {
  return {
    rows: getDistinctRows(words, members),
    title: rankByFrequency(members.map((word) => words.spellings[word]))[0],
    color: getPaletteColor(index),
  };
}

/** Create a table of words with their languages, without an alignment. */
export function createWordTable(words, members, reconstruction = null) {
  const selectedRow = getSelectedLanguage();
  return createTable({
    items: members,
    renderCells: (word) => [
      getLanguageLabel(words.languageRows[word]),
      createAnnotatedWord(words, word, reconstruction),
    ],
    isSelected: (word) => words.languageRows[word] === selectedRow,
    className: "word-list unaligned",
    isOneTabStop: true,
  });
}

function listGroupLinks({ rows, color }) {
  return rows.slice(1).map((row, index) => ({ rows: [rows[index], row], color }));
}

/**
 * Map the selected group, or else all groups and `otherRows`. Smaller groups come later, and so
 * override the color. With `isConnected`, lines in a group's color join its languages.
 */
export function createGroupMap(groups, { id, width, otherRows = [], isConnected = false }) {
  const selectedGroup = groups.find(({ isSelected }) => isSelected);
  const mappedGroups = selectedGroup ? [selectedGroup] : groups;
  const colorByRow = new Map([
    ...(selectedGroup ? [] : otherRows.map((row) => [row, core.neutralColor])),
    ...mappedGroups.flatMap(({ rows, color }) => rows.map((row) => [row, color])),
  ]);
  return createMap({
    id,
    width,
    height: 220,
    highlightedRows: [...colorByRow.keys()],
    getColor: (row) => colorByRow.get(row),
    links: isConnected ? mappedGroups.flatMap(listGroupLinks) : [],
  });
}

/** Create a legend whose links select a group by the URL parameter `parameter`. */
export function createGroupLegend(groups, parameter) {
  const links = groups
    .slice(0, core.palette.length)
    .map(({ id, rows, title, color }) =>
      createToggleLink(
        { parameter, value: id },
        createSwatch(color),
        createWord(title),
        createMutedSpan(` ${rows.length}`),
      ),
    );
  return enableRovingTabindex(createElement("div", { class: "legend" }, links), "a");
}
