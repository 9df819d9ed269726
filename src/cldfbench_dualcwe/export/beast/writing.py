"""Writing one BEAST 2 file for each dated family of a run."""

from pathlib import Path

import numpy as np

from ...phylo.clades import extract_subtree
from ...phylo.clock.bounds import NodeCalibration
from ...run import DATED_TREE, Run
from ...util.files import write_text
from ...wordlist.labels import create_nexus_ids
from ..characters import MAX_MATRIX_CELLS
from .elements import BeastAnalysis, format_beast_xml

MIN_TAXON_COUNT = 3  # BEAST's tree operators need an internal node below the root


def write_beast_files(run: Run, directory: Path) -> list[str]:
    """Write nexus/beast.xml, nexus/beast-2.xml and so on, largest family first. Returns notes."""
    if not (dates := run.dates) or (characters := run.build_characters()) is None:
        return []
    if len(run.wordlist.languages) * len(characters.concept_indices) > MAX_MATRIX_CELLS:
        return ["No BEAST file: the character matrix would be too large. Train on one --clade."]
    matrix = characters.to_matrix()
    record = run.trees[DATED_TREE]
    taxa = create_nexus_ids(run.wordlist.languages)
    clade_sizes = record.tree.count_clade_tips()
    roots = [root for root in dates.find_family_roots() if clade_sizes[root] >= MIN_TAXON_COUNT]
    for number, root in enumerate(sorted(roots, key=lambda root: -clade_sizes[root]), 1):
        tree, tips = extract_subtree(record.tree, root)
        nodes = record.tree.compute_tip_ranges().find_clade_nodes(root)
        language_indices = record.language_indices[tips]
        analysis = BeastAnalysis(
            tree=tree,
            ages=dates.ages[nodes],
            taxa=[taxa[index] for index in language_indices],
            matrix=matrix[language_indices],
            calibrations=[
                NodeCalibration.from_calibration(calibration, int(nodes.searchsorted(node)))
                for calibration, node in zip(run.calibrations or (), dates.calibration_nodes)
                if node in nodes
            ],
            imposed_nodes=np.flatnonzero(dates.is_imposed[nodes[:-1]]).tolist(),
        )
        name = "beast.xml" if number == 1 else f"beast-{number}.xml"
        write_text(directory / "nexus" / name, format_beast_xml(analysis))
    return []
