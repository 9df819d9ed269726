// The entry point: the table of views, and the page's header.
import { closePanelOnEscape } from "#report/components/layout.js";
import { createSearchBox } from "#report/components/search.js";
import { core, loadCore, loadSection } from "#report/model/payload.js";
import { state } from "#report/model/state.js";
import { initializeTree, tree } from "#report/model/tree.js";
import { startRouter } from "#report/router.js";
import { exportViewAsSvg } from "#report/svg-export.js";
import { getElement } from "#report/util/dom.js";
import { formatCount } from "#report/util/text.js";
import { renderCitationView } from "#report/views/citation.js";
import { renderComparisonView } from "#report/views/comparison.js";
import { renderDatesView } from "#report/views/dates.js";
import { renderDistancesView } from "#report/views/distances.js";
import { renderLawsView } from "#report/views/laws.js";
import { renderMapView } from "#report/views/map.js";
import { renderPatternsView } from "#report/views/patterns.js";
import { renderProvenanceView } from "#report/views/provenance.js";
import { renderScoresView } from "#report/views/scores.js";
import { renderStabilityView } from "#report/views/stability.js";
import { renderTreeView } from "#report/views/tree.js";
import { renderWordsView } from "#report/views/words.js";

// Keyed by the view's name in the URL. A scoped view shows only the languages in scope.
const views = {
  tree: { title: "Tree", render: renderTreeView, isScoped: true },
  dates: { title: "Dates", render: renderDatesView, isScoped: true },
  words: { title: "Words", render: renderWordsView, isScoped: true },
  compare: { title: "Compare", render: renderComparisonView },
  sounds: { title: "Sounds", render: renderPatternsView, isScoped: true },
  laws: { title: "Sound laws", render: renderLawsView, isScoped: true },
  distances: { title: "Distances", render: renderDistancesView, isScoped: true },
  map: { title: "Map", render: renderMapView, isScoped: true },
  stability: { title: "Stability", render: renderStabilityView },
  scores: { title: "Scores", render: renderScoresView },
  run: { title: "The run", render: renderProvenanceView },
  cite: { title: "How to cite", render: renderCitationView },
};

/** Publish the height of the navigation bar, which may wrap, for the elements that stick below it. */
function trackNavbarHeight() {
  const navbar = getElement("navbar");
  const updateHeight = () =>
    document.documentElement.style.setProperty("--navbar-height", `${navbar.offsetHeight}px`);
  new ResizeObserver(updateHeight).observe(navbar);
}

function initializeHeader() {
  trackNavbarHeight();
  getElement("summary").textContent = [
    formatCount(tree.tipCount, "language"),
    formatCount(core.concepts.ids.length, "concept"),
    formatCount(core.formCount, "word"),
  ].join(" · ");
  const getTargetView = () => (views[state.view].isScoped ? state.view : "tree");
  getElement("search-region").append(createSearchBox(getTargetView));
  addEventListener("keydown", closePanelOnEscape);
  getElement("skip-button").addEventListener("click", () => getElement("view").focus());
  getElement("export-button").addEventListener("click", exportViewAsSvg);
}

async function main() {
  await loadCore();
  initializeTree();
  if (!(await loadSection("map"))) {
    delete views.map;
  }
  if (!core.hasDates) {
    delete views.dates;
  }
  initializeHeader();
  await startRouter(views);
}

main();
