// Proto-forms, and the detail panel of a word: its derivation from its proto-form.
import { createGlossary } from "#report/components/glossary.js";
import { createPanel } from "#report/components/layout.js";
import { createConceptLink } from "#report/components/links.js";
import {
  createBranchLink,
  createLawLink,
  formatProbability,
  LAW_DEFINITIONS,
} from "#report/components/sound-laws.js";
import { createTable } from "#report/components/tables.js";
import {
  createBadge,
  createMutedSpan,
  createParagraph,
  createWord,
} from "#report/components/typography.js";
import { getLanguageLabel, summarizeLanguages } from "#report/model/labels.js";
import { findDerivationStages, findProtoforms } from "#report/model/reconstruction.js";
import { state } from "#report/model/state.js";
import { findWordConcept, GAP, getAlignedSegments } from "#report/model/words.js";
import { createElement } from "#report/util/dom.js";

/** Show a proto-form with its probability, and its subgroup if the whole family lacks the set. */
export function createProtoformSummary(reconstruction, { notation, probability, isGiven, branch }) {
  const isSubgroup = reconstruction.branchParents[branch] >= 0;
  return createElement(
    "p",
    { class: "protoform" },
    createWord(notation),
    " ",
    createMutedSpan(
      isGiven ? "given, not reconstructed" : `probability ${formatProbability(probability)}`,
      isSubgroup &&
        `, in the ancestor of ${summarizeLanguages(reconstruction.rowsByBranch[branch])}`,
    ),
  );
}

function createStageTable(reconstruction, stages) {
  return createTable({
    columns: ["Branch", "Laws, applied at once", "Result"],
    items: stages,
    renderCells: ({ branch, lawIndices, segments }) => [
      createBranchLink(reconstruction, branch),
      lawIndices.map((index) =>
        createElement("div", {}, createLawLink(reconstruction.laws[index])),
      ),
      createWord(segments),
    ],
    className: "stages",
  });
}

function createDerivation(reconstruction, protoform, { word, row }) {
  const stages = findDerivationStages(reconstruction, protoform, row);
  const expected = protoform.expectedByWord[word];
  return createElement(
    "div",
    { class: "derivation" },
    createProtoformSummary(reconstruction, protoform),
    stages.length > 0
      ? createStageTable(reconstruction, stages)
      : createParagraph("No law applies."),
    createParagraph(
      expected === undefined
        ? [
            createBadge("positive", "regular"),
            ` The laws derive the ${reconstruction.unit}, apart from any affix.`,
          ]
        : [createBadge("warning", "irregular"), " The laws predict ", createWord(expected), "."],
    ),
  );
}

/** Return the selected word if it has a proto-form, or else null. */
export function getSelectedWord(reconstruction) {
  const word = Number(state.word);
  return state.word && reconstruction?.protoformsByWord.has(word) ? word : null;
}

export function createDerivationPanel(words, reconstruction, word) {
  const row = words.languageRows[word];
  const segments = getAlignedSegments(words, word).filter((segment) => segment !== GAP);
  return createPanel(
    {
      title: `${getLanguageLabel(row)} ${words.spellings[word]}`,
      parameter: "word",
      openerKey: `word ${word}`,
    },
    createParagraph(
      createConceptLink(findWordConcept(words, word), { set: words.cognateSets[word] }),
      segments.length > 0 && [", attested as ", createWord(segments.join(" "))],
    ),
    findProtoforms(reconstruction, [word]).map((protoform) =>
      createDerivation(reconstruction, protoform, { word, row }),
    ),
    createGlossary(LAW_DEFINITIONS),
  );
}
