// Comboboxes for languages, families and concepts.
import { createCombobox } from "#report/components/combobox.js";
import { getFamilyName } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getFamilyChanges, getLanguageChanges } from "#report/model/scope.js";
import { updateState } from "#report/model/state.js";
import { tree } from "#report/model/tree.js";
import { compareLabels, formatCount } from "#report/util/text.js";

function sortOptions(options) {
  return options.sort((first, second) => compareLabels(first.label, second.label));
}

function countFamilySizes() {
  const sizes = core.familyNames.map(() => 0);
  for (const family of tree.families.slice(0, tree.tipCount).filter((index) => index >= 0)) {
    sizes[family]++;
  }
  return sizes;
}

/** Build one option per language, which calls `onSelect(row)` and stands for a family of one. */
export function buildLanguageOptions(onSelect) {
  const { ids, names, labels, glottocodes } = core.languages;
  const familySizes = countFamilySizes();
  const getSingletonFamilyNames = (row) =>
    familySizes[tree.families[row]] === 1 ? [getFamilyName(row)] : [];
  const options = ids.map((id, row) => ({
    label: labels[row],
    detail: [glottocodes[row], getFamilyName(row)].filter(Boolean).join(" · "),
    searchKeys: [names[row], labels[row], id, glottocodes[row], ...getSingletonFamilyNames(row)],
    onSelect: () => onSelect(row),
  }));
  return sortOptions(options);
}

function buildFamilyOptions(onSelect) {
  const familySizes = countFamilySizes();
  const options = core.familyNames.map((name, family) => ({
    label: name,
    detail: `family of ${formatCount(familySizes[family], "language")}`,
    searchKeys: [name],
    onSelect: () => onSelect(family),
  }));
  return options.filter((_, family) => familySizes[family] > 1);
}

function buildConceptOptions(getDetail) {
  const { ids, names } = core.concepts;
  const options = names.map((name, concept) => ({
    label: name,
    detail: getDetail(concept),
    searchKeys: [name],
    onSelect: () => updateState({ concept: ids[concept], set: null, loan: null, word: null }),
  }));
  return sortOptions(options);
}

/** Create the concept selector. `getDetail(concept)` returns the text beside an option. */
export function createConceptCombobox(selectedConcept, getDetail) {
  return createCombobox({
    id: "concept",
    label: "Concept",
    noun: "concept",
    value: core.concepts.names[selectedConcept],
    buildOptions: () => buildConceptOptions(getDetail),
  });
}

/** Create the page's search box. `getTargetView()` names the view in which a result opens. */
export function createSearchBox(getTargetView) {
  return createCombobox({
    id: "search",
    label: "Find a language or family",
    noun: "language or family",
    buildOptions: () => [
      ...buildFamilyOptions((family) =>
        updateState({ view: getTargetView(), ...getFamilyChanges(family) }),
      ),
      ...buildLanguageOptions((row) =>
        updateState({ ...getLanguageChanges(row, getTargetView()), box: null, rows: null }),
      ),
    ],
  });
}
