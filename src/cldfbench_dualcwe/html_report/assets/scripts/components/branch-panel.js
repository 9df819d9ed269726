// The detail panel of a branch: its languages, support, conflicting split and lexical evidence.
import { createClusterLinkSection } from "#report/components/cluster-links.js";
import { createButton } from "#report/components/controls.js";
import { createBranchEvidence } from "#report/components/evidence.js";
import { createPanel } from "#report/components/layout.js";
import { createLanguageList } from "#report/components/links.js";
import { createAgeSummary } from "#report/components/node-age.js";
import { createNodeLawSection } from "#report/components/sound-laws.js";
import { createBadge, createParagraph } from "#report/components/typography.js";
import { core } from "#report/model/payload.js";
import { getCladeChanges, getScopeClade } from "#report/model/scope.js";
import { updateState } from "#report/model/state.js";
import {
  countTips,
  getCladeRows,
  getSupport,
  hasWeakSupport,
  isNoClaim,
  isRootChild,
  isTopClade,
  loadConflictingSplit,
  tree,
} from "#report/model/tree.js";
import { createElement } from "#report/util/dom.js";
import { formatCount } from "#report/util/text.js";

/** Explain what the position of the root means for one of its two clades. */
function describeRootDependence(node) {
  const subject =
    tree.support[node] === null
      ? "This group is a clade only"
      : "It is a clade, and not only a split,";
  if (tree.isRootImposed) {
    return `${subject} because the root was set by an outgroup or a constraint.`;
  }
  if (tree.hasRootModel) {
    return `${subject} by the position of the root, which has a probability of ${tree.rootSupport}%.`;
  }
  const support =
    tree.rootSupport === null
      ? "has no support value"
      : `${tree.rootSupport}% of the replicates choose`;
  return `${subject} by the position of the root, which ${support}.`;
}

function isSupportRootWeighted() {
  return tree.hasRootModel && !tree.isRootImposed;
}

function describeSupport(support) {
  const replicates = formatCount(core.replicateCount, "replicate");
  if (isSupportRootWeighted()) {
    return `${support}%: the fraction of the ${replicates} that have this split, times the probability that the root lies outside the clade.`;
  }
  return `${support}% of the ${replicates} have this branch.`;
}

function createSupportBadge(node) {
  if (getSupport(node) === null) {
    return createBadge("neutral", "No support value");
  }
  return hasWeakSupport(node)
    ? createBadge("negative", "Weak")
    : createBadge("positive", "Supported");
}

function createSupportSummary(node) {
  if (isNoClaim(node)) {
    return createParagraph(
      createBadge("neutral", "No claim"),
      " This node only joins groups that are not shown to be related.",
    );
  }
  if (node === tree.root) {
    return createParagraph(tree.lengths.distances.description);
  }
  const isRootInSupport = isSupportRootWeighted() && tree.support[node] !== null;
  return createElement(
    "p",
    { id: "support" },
    createSupportBadge(node),
    tree.support[node] !== null && ` ${describeSupport(tree.support[node])}`,
    isRootChild(node) && !isRootInSupport && ` ${describeRootDependence(node)}`,
    isTopClade(node) && " These languages are related. The tree claims no wider clade.",
    tree.imposedNodes.includes(node) && " The constraint imposed it: the inferred tree lacks it.",
  );
}

function createMemberList(node) {
  const narrowScope = () => updateState(getCladeChanges(node));
  return createElement(
    "div",
    { id: "members" },
    createLanguageList(getCladeRows(node)),
    " ",
    node !== getScopeClade() &&
      createButton(isNoClaim(node) ? "Show only these" : "Show only this clade", narrowScope, {
        class: "small",
      }),
  );
}

function createConflictSummary({ support, rows }) {
  return createElement(
    "div",
    { id: "conflicting-split" },
    createBadge("warning", "Conflicting split"),
    ` ${support}% set these apart from the rest instead: `,
    createLanguageList(rows),
  );
}

export async function createBranchPanel(node) {
  const conflictingSplit = await loadConflictingSplit(node);
  return createPanel(
    {
      title: `A ${isNoClaim(node) ? "node" : "branch"} of ${formatCount(countTips(node), "language")}`,
      parameter: "branch",
      openerKey: `node ${node}`,
    },
    createMemberList(node),
    createSupportSummary(node),
    conflictingSplit && createConflictSummary(conflictingSplit),
    isTopClade(node) && createClusterLinkSection([tree.startRows[node]]),
    await createAgeSummary(node),
    await createNodeLawSection(node),
    !isNoClaim(node) && (await createBranchEvidence(node)),
  );
}
