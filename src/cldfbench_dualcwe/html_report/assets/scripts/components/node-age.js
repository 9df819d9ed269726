// The age of a node, for its detail panel.
import { createLink } from "#report/components/controls.js";
import { formatAge, loadDates } from "#report/model/dates.js";
import { state } from "#report/model/state.js";
import { createElement } from "#report/util/dom.js";

/** State the node's age and calibration. Return null if it is undated or a living language. */
export async function createAgeSummary(node) {
  const dates = await loadDates();
  const ages = dates?.agesByNode.get(node);
  if (!ages?.maxAge) {
    return null;
  }
  const ranges = dates.calibrations
    .filter((calibration) => calibration.node === node)
    .map(({ range }) => range);
  return createElement(
    "p",
    { id: "age" },
    `Age: ${formatAge(ages)}.`,
    ranges.length > 0 && ` It was calibrated: ${ranges.join("; ")}.`,
    state.view !== "dates" && [" ", createLink({ view: "dates" }, "See the dated tree")],
  );
}
