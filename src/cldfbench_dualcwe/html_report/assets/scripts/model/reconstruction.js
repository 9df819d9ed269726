// The reconstruction section. Its families have their own trees, whose nodes are called branches.
import { core, loadSection } from "#report/model/payload.js";
import { countTips, findCommonAncestor, isInClade } from "#report/model/tree.js";
import { removeDuplicates } from "#report/util/collections.js";

/** List the rows below each branch. Children precede their parents. */
function collectBranchRows({ branchParents, branchRows }) {
  const rowsByBranch = branchRows.map((row) => (row < 0 ? [] : [row]));
  for (const [branch, parent] of branchParents.entries()) {
    rowsByBranch[branch].sort((first, second) => first - second);
    rowsByBranch[parent]?.push(...rowsByBranch[branch]);
  }
  return rowsByBranch;
}

/** Find the node of the run's tree that has the same family members as `branch`, or null. */
function findTreeNode({ branchParents }, rowsByBranch, branch) {
  const rows = rowsByBranch[branch];
  const node = findCommonAncestor(rows[0], rows.at(-1));
  if (countTips(node) === rows.length) {
    return node;
  }
  let root = branch;
  while (branchParents[root] >= 0) {
    root = branchParents[root];
  }
  const memberCount = rowsByBranch[root].filter((row) => isInClade(row, node)).length;
  return memberCount === rows.length ? node : null;
}

function indexReconstruction(section) {
  const rowsByBranch = collectBranchRows(section);
  const laws = section.laws.map((law, index) => ({ ...law, index }));
  const protoformsByWord = new Map();
  for (const protoform of section.protoforms) {
    for (const word of protoform.words) {
      protoformsByWord.set(word, [...(protoformsByWord.get(word) ?? []), protoform]);
    }
  }
  return {
    ...section,
    laws,
    rowsByBranch,
    protoformsByWord,
    treeNodes: rowsByBranch.map((_, branch) => findTreeNode(section, rowsByBranch, branch)),
    lawsByBranch: Map.groupBy(laws, ({ branch }) => branch),
  };
}

/** Load the section with its indices, or null if the run has no reconstruction. */
export function loadReconstruction() {
  return core.hasReconstruction ? loadSection("reconstruction", indexReconstruction) : null;
}

/** Sort laws from the largest branch down, by frequency, with probable notation last. */
export function rankLaws({ rowsByBranch }, laws) {
  return laws.toSorted(
    (first, second) =>
      first.isNotational - second.isNotational ||
      rowsByBranch[second.branch].length - rowsByBranch[first.branch].length ||
      rowsByBranch[first.branch][0] - rowsByBranch[second.branch][0] ||
      second.count - first.count,
  );
}

/** List the laws on the branch above `node` of the run's tree. */
export function findNodeLaws(reconstruction, node) {
  const branch = reconstruction.treeNodes.indexOf(node);
  return rankLaws(reconstruction, reconstruction.lawsByBranch.get(branch) ?? []);
}

/** List the proto-forms of `words`. A compound has one for each reconstructed morpheme. */
export function findProtoforms(reconstruction, words) {
  return removeDuplicates(
    words.flatMap((word) => reconstruction?.protoformsByWord.get(word) ?? []),
  );
}

/** List the stages of a proto-form that lead to the language of `row`, oldest first. */
export function findDerivationStages({ rowsByBranch }, { stages }, row) {
  return stages
    .filter(([branch]) => rowsByBranch[branch].includes(row))
    .map(([branch, lawIndices, segments]) => ({ branch, lawIndices, segments }))
    .sort((first, second) => second.branch - first.branch);
}
