// The view "How to cite": the methods paragraph and its references.
import { createButton, createToolbar } from "#report/components/controls.js";
import { createLinkedSection } from "#report/components/layout.js";
import { loadSection } from "#report/model/payload.js";
import { createElement, downloadFile } from "#report/util/dom.js";

function createSelectButton(text, element) {
  return createButton(text, () => getSelection().selectAllChildren(element));
}

export async function renderCitationView() {
  const { methodsParagraph, bibtex } = await loadSection("citation");
  const methodsBlock = createElement(
    "p",
    { id: "methods-text", class: "text-block" },
    methodsParagraph,
  );
  const bibtexBlock = createElement("pre", { id: "bibtex", class: "text-block" }, bibtex);
  const downloadBibtex = () =>
    downloadFile({ name: "references.bib", content: bibtex, type: "text/plain" });
  return [
    createLinkedSection(
      "methods",
      "For your methods section",
      methodsBlock,
      createToolbar(createSelectButton("Select the paragraph", methodsBlock)),
    ),
    createLinkedSection(
      "references",
      "References",
      createToolbar(
        createButton("Save as BibTeX", downloadBibtex),
        createSelectButton("Select the references", bibtexBlock),
      ),
      bibtexBlock,
    ),
  ];
}
