// Links to languages and concepts.
import { createLink } from "#report/components/controls.js";
import { createDetails } from "#report/components/typography.js";
import { getLanguageLabel, summarizeLanguages } from "#report/model/labels.js";
import { core } from "#report/model/payload.js";
import { getLanguageChanges } from "#report/model/scope.js";
import { insertSeparators } from "#report/util/collections.js";
import { createElement } from "#report/util/dom.js";

export function createLanguageLink(row) {
  return createLink(getLanguageChanges(row), getLanguageLabel(row));
}

/** List links to languages. More than `maxExpandedCount` are collapsed behind a summary. */
export function createLanguageList(rows, maxExpandedCount = 14) {
  const links = insertSeparators(rows.map(createLanguageLink));
  if (rows.length > maxExpandedCount) {
    return createDetails(summarizeLanguages(rows, 4), links);
  }
  return createElement("span", {}, links);
}

/** Create a link to a concept's words, or its plain name if the payload omits them. */
export function createConceptLink(concept, changes = {}) {
  const { ids, names, isIncluded } = core.concepts;
  if (!isIncluded[concept]) {
    return names[concept];
  }
  return createLink({ view: "words", concept: ids[concept], ...changes }, names[concept]);
}
