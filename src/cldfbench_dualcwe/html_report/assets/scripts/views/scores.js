// The Scores view: the results of `evaluate`.
import { createLinkedSection } from "#report/components/layout.js";
import { createLanguageList } from "#report/components/links.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  createCommand,
  createHeading,
  createMutedParagraph,
  createNotice,
} from "#report/components/typography.js";
import { core, loadSection } from "#report/model/payload.js";
import { createElement } from "#report/util/dom.js";

// The cells of these columns are language IDs, separated by spaces.
const LANGUAGE_ID_COLUMNS = ["Missing", "Intruders"];
const MAX_EXPANDED_LANGUAGES = 3;
const NUMERIC_OR_EMPTY = /^(-?[\d.,]+)?$/;

function createScoreGroupSection({ title, scores }, index) {
  const table = createTable({
    columns: ["", defineNumericColumn("")],
    items: scores,
    renderCells: ({ key, name, description, interpretation, value }) => [
      [
        createElement("strong", {}, name),
        " ",
        createElement("code", {}, key),
        createMutedParagraph(`${description} ${interpretation}`),
      ],
      value,
    ],
    className: "scores",
  });
  return createLinkedSection(`scores-${index + 1}`, title, table);
}

function defineColumn(name, cells) {
  const title = name.replaceAll("_", " ");
  return cells.every((cell) => NUMERIC_OR_EMPTY.test(cell)) ? defineNumericColumn(title) : title;
}

function renderCell(columnName, text) {
  if (!text || !LANGUAGE_ID_COLUMNS.includes(columnName)) {
    return text;
  }
  const rows = text
    .split(" ")
    .map((id) => core.languages.ids.indexOf(id))
    .filter((row) => row >= 0);
  return createLanguageList(rows, MAX_EXPANDED_LANGUAGES);
}

function createDetailTableSection({ title, description, columns }, index) {
  const names = Object.keys(columns).filter((name) => columns[name].some(Boolean));
  const table = createTable({
    columns: names.map((name) => defineColumn(name, columns[name])),
    items: [...columns[names[0]].keys()],
    renderCells: (rowIndex) => names.map((name) => renderCell(name, columns[name][rowIndex])),
    pageSize: 40,
  });
  return createLinkedSection(`table-${index + 1}`, title, createMutedParagraph(description), table);
}

export async function renderScoresView() {
  const { groups, tables } = await loadSection("scores");
  if (groups.length === 0 && tables.length === 0) {
    return [
      createHeading(2, "Scores"),
      createNotice(
        "Not evaluated yet. ",
        createCommand("evaluate"),
        " adds scores to this report.",
      ),
    ];
  }
  return [groups.map(createScoreGroupSection), tables.map(createDetailTableSection)];
}
