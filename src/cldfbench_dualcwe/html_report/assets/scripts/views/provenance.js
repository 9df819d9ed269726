// The view "The run": input datasets, omissions, settings and the training loss.
import { createChart } from "#report/components/chart.js";
import { createLinkedSection, getViewWidth } from "#report/components/layout.js";
import {
  createPaginatedList,
  createTable,
  defineNumericColumn,
} from "#report/components/tables.js";
import {
  createDetails,
  createHeading,
  createMutedParagraph,
  createParagraph,
} from "#report/components/typography.js";
import { core, loadSection } from "#report/model/payload.js";
import { createElement } from "#report/util/dom.js";
import { findMax } from "#report/util/math.js";
import { createPath } from "#report/util/svg.js";
import { formatCount, formatNumber } from "#report/util/text.js";

function createDatasetEntry({ id, title, version, license, citation, checksum }) {
  return createElement(
    "div",
    {},
    createHeading(3, title || id),
    createParagraph(citation),
    createMutedParagraph([id, version, license, checksum].filter(Boolean).join(" · ")),
  );
}

function createOmissionTable(omissions) {
  if (omissions.length === 0) {
    return createParagraph("Nothing was left out.");
  }
  return createTable({
    columns: ["What", "Why", defineNumericColumn("Forms")],
    items: omissions,
    renderCells: ({ kind, reason, itemCount, formCount, names }) => [
      createDetails(
        formatCount(itemCount, kind),
        createMutedParagraph(
          names.join(", "),
          itemCount > names.length && ", and more in cldf/omissions.csv",
        ),
      ),
      reason,
      formatNumber(formCount),
    ],
  });
}

function formatEntries(record, separator) {
  return Object.entries(record)
    .map(([key, value]) => `${key}${separator}${value}`)
    .join(", ");
}

function createSettingsTable({
  recipe,
  seed,
  seedCount,
  transcriptionSystems,
  selection,
  versions,
}) {
  const { replicateCount } = core;
  const seedSuffix =
    seedCount > 1 ? `, the first of ${seedCount}. Their consensus is cldf/consensus.nwk` : "";
  const settings = {
    Recipe: createDetails(recipe.name, createMutedParagraph(formatEntries(recipe, " = "))),
    Seed: `${seed}${seedSuffix}`,
    Support: replicateCount
      ? `From ${formatCount(replicateCount, "replicate")} of the concepts`
      : "None",
    Sounds: `From the ${transcriptionSystems}`,
    Selection: formatEntries(selection, " = ") || "Everything",
    Packages: formatEntries(versions, " "),
    Coasts: "Natural Earth",
  };
  return createTable({
    items: Object.entries(settings),
    renderCells: (entry) => entry,
    className: "settings",
  });
}

/** `losses` has the loss of every `stride`-th training step. */
function createLossChart({ losses, stride, initialWeights }) {
  if (losses.length === 0) {
    return createParagraph("This recipe trains no encoder.");
  }

  function renderMarks(scaleX, scaleY) {
    const points = losses.map((loss, index) => `${scaleX(1 + index * stride)} ${scaleY(loss)}`);
    return createPath(`M${points.join(" ")}`, { color: core.palette[0], width: 1.2 });
  }

  const origin = initialWeights === "scratch" ? initialWeights : `the ${initialWeights}`;
  return [
    createMutedParagraph(
      `The contrastive loss of each step, starting from ${origin}. `,
      "It jumps where training turns to likely cognates or to new data, and is nearly flat where a trained encoder only adapts.",
    ),
    createChart({
      width: Math.min(getViewWidth(), 760),
      height: 240,
      title: "The training curve",
      xLabel: "Step",
      yLabel: "Loss",
      xMax: Math.max(3, losses.length * stride),
      yMax: findMax(losses) || 1,
      renderMarks,
    }),
  ];
}

export async function renderProvenanceView() {
  const provenance = await loadSection("provenance");
  const datasetList = createPaginatedList({
    items: provenance.datasets,
    renderItem: createDatasetEntry,
    pageSize: 20,
  });
  return [
    createLinkedSection("data", "The data", datasetList),
    createLinkedSection(
      "omissions",
      "Left out of the data",
      createOmissionTable(provenance.omissions),
    ),
    createLinkedSection("settings", "Settings", createSettingsTable(provenance)),
    createLinkedSection("training", "Training", createLossChart(provenance.training)),
  ];
}
