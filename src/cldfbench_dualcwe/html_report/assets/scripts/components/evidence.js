// The cognate sets and sound changes that support or contradict a branch, strongest first.
import { createSelect, createToolbar } from "#report/components/controls.js";
import { createGlossary, describeCognateOrigin } from "#report/components/glossary.js";
import { createConceptLink, createLanguageList } from "#report/components/links.js";
import { createLawLink } from "#report/components/sound-laws.js";
import { createPaginatedList } from "#report/components/tables.js";
import {
  createBadge,
  createCommand,
  createDetails,
  createHeading,
  createMutedParagraph,
  createMutedSpan,
  createNotice,
  createWord,
} from "#report/components/typography.js";
import { summarizeLanguages } from "#report/model/labels.js";
import { loadSection } from "#report/model/payload.js";
import { findNodeLaws, loadReconstruction } from "#report/model/reconstruction.js";
import { state } from "#report/model/state.js";
import { getCladeRows, isTopClade, tree } from "#report/model/tree.js";
import { insertSeparators, removeDuplicates } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";
import { createRange } from "#report/util/math.js";
import { formatCount, formatNumber } from "#report/util/text.js";

const MAX_LISTED_TITLES = 6;
const EVIDENCE_KINDS = [
  ["", "All"],
  ["words", "Cognate sets"],
  ["sounds", "Sound changes"],
];
// The style variant of an item's status or a branch's verdict.
const VARIANTS = {
  "borne out": "positive",
  innovation: "positive",
  loan: "warning",
  weak: "warning",
  disputed: "warning",
  contradicted: "negative",
};

function getVariant(label) {
  return VARIANTS[label] ?? "neutral";
}

/** Return the rows of an alternative clade, which is the union of two nodes; -1 is no node. */
function getAlternativeRows(nodes) {
  const rows = nodes.filter((node) => node >= 0).flatMap(getCladeRows);
  return removeDuplicates(rows).sort((first, second) => first - second);
}

function createStrengthMeter(strength) {
  const label = `Strength ${strength}`;
  return createElement(
    "span",
    { class: "meter", role: "img", title: label, "aria-label": label },
    createElement("span", { style: `width: ${100 * strength}%` }),
  );
}

function createExamples({ examples, wordDelimiter, doubtSuffix }, item) {
  const createExampleWord = (text) => [
    createWord(text.replace(doubtSuffix, "")),
    text.endsWith(doubtSuffix) && createBadge("negative", "doubtful"),
  ];
  return examples[item]
    .split(wordDelimiter)
    .map((text, index) => (index % 2 === 1 ? createExampleWord(text) : text));
}

/** Link a sound change to its entry among `laws`, if the reconstruction has it on this branch. */
function createChangeTitle(rule, laws) {
  const removeAsterisk = (text) => text.replace("*", "");
  const law = laws.find((candidate) => removeAsterisk(candidate.rule) === removeAsterisk(rule));
  return law ? createLawLink({ index: law.index, rule }) : createWord(rule);
}

function createExampleLinks(exampleSets) {
  const links = exampleSets.map(([concept, setId]) => createConceptLink(concept, { set: setId }));
  return [" Its words: ", insertSeparators(links), "."];
}

function createEvidenceItem(evidence, item, laws) {
  const setId = evidence.cognateSets[item];
  const status = evidence.statuses[item];
  const title = setId
    ? createConceptLink(evidence.concepts[item], { set: setId })
    : createChangeTitle(evidence.titles[item], laws);
  const alternativeRows = getAlternativeRows(evidence.alternativeClades[item]);
  return createElement(
    "div",
    { class: "evidence-item" },
    createElement(
      "div",
      { class: "evidence-header" },
      createElement("strong", {}, title),
      createBadge(
        evidence.isInformative[item] || status === "loan" ? getVariant(status) : "neutral",
        status,
      ),
      createStrengthMeter(evidence.strengths[item]),
    ),
    createElement("p", { class: "examples" }, createExamples(evidence, item)),
    createMutedParagraph(
      setId ? "A cognate set " : "A sound change ",
      evidence.extents[item],
      ".",
      alternativeRows.length > 0 && ` It unites ${summarizeLanguages(alternativeRows, 4)}.`,
      !setId && createExampleLinks(evidence.exampleSets[item]),
    ),
  );
}

/** Return the item indices of a list, and its counts before the payload's size limit. */
function getItemList(evidence, listIndex) {
  return {
    items: createRange(evidence.listOffsets[listIndex], evidence.listOffsets[listIndex + 1]),
    totalCount: evidence.totalCounts[listIndex],
    innovationCount: evidence.innovationCounts[listIndex],
    undecidedCount: evidence.undecidedCounts[listIndex],
  };
}

/** Apply the `evidence` filter of the URL. */
function matchesKindFilter(evidence, item) {
  const kind = evidence.cognateSets[item] ? "words" : "sounds";
  return !state.evidence || state.evidence === kind;
}

/** List the items that count toward the verdict, and the others in a collapsed list. */
function createEvidenceSection(evidence, list) {
  const { id, title, items, totalCount, innovationCount, undecidedCount, laws = [] } = list;
  const shownItems = items.filter((item) => matchesKindFilter(evidence, item));
  const { counted = [], uncounted = [] } = Object.groupBy(shownItems, (item) =>
    evidence.isInformative[item] ? "counted" : "uncounted",
  );
  const createList = (listItems) =>
    createPaginatedList({
      items: listItems,
      renderItem: (item) => createEvidenceItem(evidence, item, laws),
      pageSize: 20,
      initialCount: 5,
    });
  return createElement(
    "section",
    { id },
    createHeading(
      3,
      title,
      " ",
      createMutedSpan(
        formatCount(innovationCount, "innovation"),
        undecidedCount > 0 && `, and ${formatNumber(undecidedCount)} that may be retained`,
      ),
    ),
    createElement("div", { class: "counted" }, createList(counted)),
    counted.length === 0 &&
      innovationCount + undecidedCount > 0 &&
      createMutedParagraph("None of this kind is on this page."),
    uncounted.length > 0 &&
      createDetails(
        `${formatNumber(uncounted.length)} not counted: retentions, loans and weak items`,
        createList(uncounted),
      ),
    items.length < totalCount &&
      createMutedParagraph(
        `To stay small, this page has the strongest ${formatNumber(items.length)} of ${formatCount(totalCount, "item")}. `,
        "All are in cldf/evidence.csv.",
      ),
  );
}

/** Next to the root of a family, either side may have innovated, so no verdict is decisive. */
function getVerdictVariant(node, verdict) {
  return isTopClade(node) || isTopClade(tree.parents[node]) ? "neutral" : getVariant(verdict);
}

function createAlternativeSummary(evidence, alternativeClade, contradictingItems) {
  const isForAlternative = (item) =>
    evidence.alternativeClades[item].join() === alternativeClade.join();
  const titles = contradictingItems
    .filter((item) => evidence.isInformative[item] && isForAlternative(item))
    .map((item) => evidence.titles[item]);
  const listedTitles = titles.slice(0, MAX_LISTED_TITLES).join("; ");
  const suffix = titles.length > MAX_LISTED_TITLES ? " and more" : "";
  return createElement(
    "div",
    { id: "alternative-clade" },
    "The strongest alternative clade: ",
    createLanguageList(getAlternativeRows(alternativeClade), 6),
    titles.length > 0 && createElement("div", {}, `It rests on: ${listedTitles}${suffix}.`),
  );
}

export async function createBranchEvidence(node) {
  const evidence = await loadSection("evidence");
  if (!evidence) {
    return createNotice(
      createCommand("explain"),
      " adds the words and sound changes for and against each branch.",
    );
  }
  const { verdict, summary, alternativeClade } = evidence.verdicts[node];
  const reconstruction = await loadReconstruction();
  const supporting = getItemList(evidence, 2 * node);
  const contradicting = getItemList(evidence, 2 * node + 1);
  return [
    createElement(
      "div",
      { class: `notice ${getVerdictVariant(node, verdict)}` },
      createElement("span", { id: "verdict" }, summary),
      alternativeClade && createAlternativeSummary(evidence, alternativeClade, contradicting.items),
    ),
    createMutedParagraph(describeCognateOrigin()),
    createGlossary(),
    createToolbar(
      createSelect({ label: "Evidence", parameter: "evidence", options: EVIDENCE_KINDS }),
    ),
    createEvidenceSection(evidence, {
      id: "supporting-evidence",
      title: "For this branch",
      laws: reconstruction ? findNodeLaws(reconstruction, node) : [],
      ...supporting,
    }),
    createEvidenceSection(evidence, {
      id: "contradicting-evidence",
      title: "Against it",
      ...contradicting,
    }),
  ];
}
