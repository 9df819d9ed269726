"""The XML of one family's analysis, for BEAST 2.7.

The IDs of model elements contain a period, so that they cannot collide with a taxon.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from xml.sax.saxutils import escape, quoteattr

import numpy as np
from numpy.typing import NDArray

from ...config.clock import CLOCK_PARAMETERS
from ...phylo.characters import ABSENT, PRESENT, STATE_SYMBOLS, UNKNOWN
from ...phylo.clock.bounds import NodeCalibration, get_calibrated_node
from ...phylo.newick import format_newick
from ...phylo.tree import Tree

STEPS_PER_TAXON = 500_000
LOGGED_SAMPLE_COUNT = 5000
SCREEN_LINE_COUNT = 100
MIN_BRANCH_YEARS = 1e-4  # BEAST's operators need positive branch lengths
BOUND_TOLERANCE_YEARS = 0.5  # makes an exact age a proper distribution
INITIAL_CHANGES_PER_SITE = 0.2  # from the root to a tip

YULE_PRIOR = (
    '      <distribution spec="beast.base.evolution.speciation.YuleModel" tree="@tree.dated" '
    'birthDiffRate="@tree.parameter"/>'
)
COALESCENT_PRIOR = """\
      <!-- BEAST's Yule model allows no old languages, so the tree prior is a coalescent. -->
      <distribution spec="beast.base.evolution.tree.coalescent.Coalescent">
        <populationModel spec="beast.base.evolution.tree.coalescent.ConstantPopulation" \
popSize="@tree.parameter"/>
        <treeIntervals spec="beast.base.evolution.tree.TreeIntervals" tree="@tree.dated"/>
      </distribution>"""


@dataclass(frozen=True, kw_only=True)
class BeastAnalysis:
    tree: Tree
    ages: NDArray[np.float64]  # by node
    taxa: Sequence[str]  # by tip
    matrix: NDArray[np.uint8]  # (tip_count, character_count), of ABSENT, PRESENT and UNKNOWN
    calibrations: Sequence[NodeCalibration]
    imposed_nodes: Sequence[int]  # further clades that must be monophyletic


def format_beast_xml(analysis: BeastAnalysis) -> str:
    tree = analysis.tree
    ages = _separate_ages(tree, analysis.ages)
    root_age = ages[tree.root]
    start_tree = Tree.from_parents(tree.parents, ages[tree.parents] - ages, tree.tip_count)
    old_tips = [row for row in analysis.calibrations if row.node < tree.tip_count and row.max_age]
    sampled_tips = [row for row in old_tips if row.min_age < row.max_age]
    alignments = list(_iter_alignments(analysis))
    chain_length = STEPS_PER_TAXON * tree.tip_count
    template = Template((files() / "template.xml").read_text("utf-8"))
    return template.substitute(
        taxa="\n".join(f'  <taxon id={quoteattr(taxon)} spec="Taxon"/>' for taxon in analysis.taxa),
        alignments="\n".join(alignments),
        likelihoods="\n".join(
            f'      <distribution spec="TreeLikelihood" data="@data.{number}" tree="@tree.dated" '
            'siteModel="@site.model" branchRateModel="@clock.model" useAmbiguities="true"/>'
            for number in range(1, len(alignments) + 1)
        ),
        newick=escape(format_newick(start_tree, analysis.taxa)),
        tip_ages=escape(",".join(f"{taxon}={age:.6f}" for taxon, age in zip(analysis.taxa, ages))),
        tree_prior=COALESCENT_PRIOR if old_tips else YULE_PRIOR,
        tree_parameter=f"{root_age if old_tips else 1 / root_age:.3g}",
        clock_rate=f"{min(INITIAL_CHANGES_PER_SITE / root_age, 0.01):.3g}",
        slide_size=f"{root_age / 10:.3g}",
        branch_count=len(tree) - 1,
        clade_priors="\n".join(_iter_clade_priors(analysis)),
        tip_operators="\n".join(
            f'  <operator spec="TipDatesRandomWalker" taxonset="@taxa.tip.{row.node}" '
            f'tree="@tree.dated" windowSize="{min(row.max_age - row.min_age, root_age) / 4:.3g}" '
            'weight="1"/>'
            for row in sampled_tips
        ),
        calibration_logs="\n".join(
            f'    <log idref="prior.calibration.{number}"/>'
            for number in range(1, len(analysis.calibrations) + 1)
        ),
        chain_length=chain_length,
        log_interval=chain_length // LOGGED_SAMPLE_COUNT,
        screen_interval=chain_length // SCREEN_LINE_COUNT,
    )


def _separate_ages(tree: Tree, ages: NDArray[np.float64]) -> NDArray[np.float64]:
    """Make each node older than its children."""
    separated = ages.copy()
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        separated[parent] = max(separated[parent], separated[node] + MIN_BRANCH_YEARS)
    return separated


def _iter_alignments(analysis: BeastAnalysis) -> Iterator[str]:
    """Yield one alignment for each pattern of missing languages.

    The ascertainment correction depends only on that pattern, so this equals one alignment for each
    concept, and is faster.
    """
    matrix = analysis.matrix[:, (analysis.matrix == PRESENT).any(axis=0)]
    patterns, pattern_indices = np.unique(matrix == UNKNOWN, axis=1, return_inverse=True)
    for index, is_unknown in enumerate(patterns.T):
        columns = np.column_stack(
            [np.where(is_unknown, UNKNOWN, ABSENT), matrix[:, pattern_indices == index]]
        )
        sequences = "".join(
            f'  <sequence taxon={quoteattr(taxon)} value="{row.tobytes().decode()}"/>\n'
            for taxon, row in zip(analysis.taxa, STATE_SYMBOLS[columns])
        )
        yield (
            f'<data id="data.{index + 1}" userDataType="@data.type" ascertained="true" '
            f'excludefrom="0" excludeto="1">\n{sequences}</data>'
        )


def _iter_clade_priors(analysis: BeastAnalysis) -> Iterator[str]:
    """Yield the calibrations and the monophyly constraints.

    BEAST has no ancestors without a package. An ancestor is a tip that forms a clade with its
    descendants, and that clade has the same range as the tip.
    """
    tree = analysis.tree
    for number, calibration in enumerate(analysis.calibrations, 1):
        yield _format_mrca_prior(analysis, f"calibration.{number}", calibration.node, calibration)
        if calibration.is_ancestor:
            parent = get_calibrated_node(tree, calibration)
            yield _format_mrca_prior(analysis, f"descendants.{number}", parent, calibration)
    for number, node in enumerate(analysis.imposed_nodes, 1):
        if node >= tree.tip_count:
            yield _format_mrca_prior(analysis, f"clade.{number}", node, None)


def _format_mrca_prior(
    analysis: BeastAnalysis, name: str, node: int, calibration: NodeCalibration | None
) -> str:
    is_tip = node < analysis.tree.tip_count
    tips = np.sort(analysis.tree.compute_tip_ranges().get_tips(node))
    lines = [
        f'<distribution id="prior.{name}" spec="beast.base.evolution.tree.MRCAPrior" '
        f'tree="@tree.dated" {"tipsonly" if is_tip else "monophyletic"}="true">',
        f'  <taxonset id="taxa.{f"tip.{node}" if is_tip else name}" spec="TaxonSet">',
        *(f"    <taxon idref={quoteattr(analysis.taxa[tip])}/>" for tip in tips),
        "  </taxonset>",
    ]
    if calibration:
        lower = calibration.min_age - BOUND_TOLERANCE_YEARS
        upper = min(calibration.max_age, CLOCK_PARAMETERS.max_age) + BOUND_TOLERANCE_YEARS
        lines.append(
            '  <distr spec="beast.base.inference.distribution.Uniform" '
            f'lower="{max(lower, 0):.1f}" upper="{upper:.1f}"/>'
        )
    return "\n".join(f"      {line}" for line in [*lines, "</distribution>"])
