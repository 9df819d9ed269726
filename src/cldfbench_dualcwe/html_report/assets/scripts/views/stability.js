// The Stability view: the ranking of concepts, and one concept's histogram of word distances.
// A `position` is an index into the arrays of the stability section, which are sorted by rank.
import { createChart } from "#report/components/chart.js";
import { createLink, createToolbar } from "#report/components/controls.js";
import { createColumns } from "#report/components/layout.js";
import { createConceptCombobox } from "#report/components/search.js";
import { createTable, defineNumericColumn } from "#report/components/tables.js";
import {
  createHeading,
  createMutedParagraph,
  createParagraph,
  createSwatch,
} from "#report/components/typography.js";
import { core, loadSection } from "#report/model/payload.js";
import { getSelectedConcept } from "#report/model/state.js";
import { createElement } from "#report/util/dom.js";
import { findMax, roundToTenth } from "#report/util/math.js";
import { createPath, createRect } from "#report/util/svg.js";
import { formatCount, formatNumber } from "#report/util/text.js";

function computeMeanHistogram(histograms) {
  return histograms[0].map(
    (_, bin) => histograms.reduce((sum, histogram) => sum + histogram[bin], 0) / histograms.length,
  );
}

function createHistogram({ histograms, binWidth }, position, width) {
  const histogram = histograms[position];
  const meanHistogram = computeMeanHistogram(histograms);
  const [barColor, lineColor] = core.palette;

  function renderMarks(scaleX, scaleY) {
    const bars = histogram.map((fraction, bin) =>
      createRect({
        x: scaleX(bin * binWidth) + 0.5,
        y: scaleY(fraction),
        width: scaleX(binWidth) - scaleX(0) - 1,
        height: scaleY(0) - scaleY(fraction),
        fill: barColor,
      }),
    );
    const steps = meanHistogram.map(
      (fraction, bin) => `V${scaleY(fraction)}H${scaleX((bin + 1) * binWidth)}`,
    );
    const pathData = `M${scaleX(0)} ${scaleY(0)}${steps.join("")}`;
    return [bars, createPath(pathData, { color: lineColor, width: 1.5 })];
  }

  return [
    createChart({
      width,
      height: 260,
      title: "The distances between its words",
      xLabel: "Distance between two words",
      yLabel: "Fraction of language pairs",
      xMax: histogram.length * binWidth,
      yMax: findMax([...histogram, ...meanHistogram, 0.01]),
      formatYTick: (fraction) => `${roundToTenth(100 * fraction)}%`,
      renderMarks,
    }),
    createElement(
      "div",
      { class: "legend muted" },
      createElement("span", {}, createSwatch(barColor), "This concept"),
      createElement("span", {}, createSwatch(lineColor), "All ranked concepts"),
    ),
    createMutedParagraph(
      "Languages that retain a word give small distances. Unrelated words lie further right.",
    ),
  ];
}

function createValueBar({ isByRetention, values, lowerBounds, upperBounds }, position, maxValue) {
  function createInterval(className, start, end) {
    const left = Math.max(start, 0);
    const width = Math.max(end - left, 0);
    const style = `left: ${(100 * left) / maxValue}%; width: ${(100 * width) / maxValue}%`;
    return createElement("div", { class: className, style });
  }

  return createElement(
    "div",
    { class: "bar" },
    createInterval("value", 0, values[position]),
    isByRetention && createInterval("interval", lowerBounds[position], upperBounds[position]),
  );
}

function createRankingFigure(stability, selectedPosition) {
  const { measureName, isByRetention, concepts, ranks, languageCounts, values, upperBounds } =
    stability;
  const { ids, names } = core.concepts;
  const maxValue = findMax(isByRetention ? [...values, ...upperBounds] : values) || 1;
  return createElement(
    "div",
    { class: "figure", id: "ranking" },
    createHeading(2, "Concept stability"),
    createMutedParagraph(
      `${formatCount(concepts.length, "concept")} in a quarter of the languages or more, ranked by `,
      isByRetention
        ? "retention: the similarity of their words between related languages, above chance. Lines are 95% intervals."
        : "the variance of the distances between their words.",
    ),
    createTable({
      columns: [
        defineNumericColumn("Rank"),
        "Concept",
        defineNumericColumn("Languages"),
        defineNumericColumn(measureName),
        "",
      ],
      items: [...concepts.keys()],
      renderCells: (position) => [
        ranks[position],
        createLink({ concept: ids[concepts[position]] }, names[concepts[position]]),
        formatNumber(languageCounts[position]),
        values[position].toFixed(3),
        createValueBar(stability, position, maxValue),
      ],
      isSelected: (position) => position === selectedPosition,
      className: "ranking",
      isOneTabStop: true,
    }),
  );
}

function createConceptSection(stability, concept, width) {
  const { concepts, ranks } = stability;
  const position = concepts.indexOf(concept);
  const isRanked = position >= 0;
  return createElement(
    "section",
    { id: "distribution" },
    createHeading(2, core.concepts.names[concept]),
    createParagraph(
      isRanked
        ? `Rank ${ranks[position]} of ${formatNumber(concepts.length)}. `
        : "It is not ranked: too few languages have it. ",
      createLink({ view: "words", concept: core.concepts.ids[concept] }, "See its words"),
    ),
    isRanked && createHistogram(stability, position, width - 16),
  );
}

function formatRank({ concepts, ranks }, concept) {
  const position = concepts.indexOf(concept);
  return position >= 0 ? `rank ${ranks[position]}` : "not ranked";
}

export async function renderStabilityView() {
  const stability = await loadSection("stability");
  if (stability.concepts.length === 0) {
    return [
      createHeading(2, "Concept stability"),
      createParagraph(
        "There is no ranking: too few languages are related, or the concepts do not differ.",
      ),
    ];
  }
  const selectedConcept = getSelectedConcept() ?? stability.concepts[0];
  const combobox = createConceptCombobox(selectedConcept, (concept) =>
    formatRank(stability, concept),
  );
  const columns = await createColumns({
    renderMain: () => createRankingFigure(stability, stability.concepts.indexOf(selectedConcept)),
    renderSidebar: (width) => createConceptSection(stability, selectedConcept, width),
    isSidebarFirst: true,
  });
  return [createToolbar(combobox), columns];
}
