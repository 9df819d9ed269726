"""Reading formats 1 and 2, which lack some results and stored others as text."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from ...cognacy.cognates import Cognates, Origin
from ...config.distances import DistanceParameters
from ...config.recipe import RECIPES, Recipe
from ...config.relatedness import RelatednessParameters
from ...contact.loans import Loans
from ...distances.stability import compute_distance_histograms
from ...distances.within_cluster import compute_within_cluster_conflict
from ...evaluation.cognate_scores import update_cognate_scores
from ...methods.base import Method
from ...methods.pretrained import PretrainedEmbedder, create_permutation_test_for_forms
from ...phylo.condensed import condense_matrix
from ...phylo.distance_trees import derive_trees
from ...phylo.resampling import get_default_replicate_count
from ...phylo.rooting import RootedTree, root_by_mad
from ...phylo.tree import Tree
from ...phylo.tree_files import read_tree
from ...relatedness.clustering import cluster_related_languages, estimate_pretrained_similarity
from ...run import COGNATE_TREE, ROOTING_DESCRIPTIONS, Run
from ...util.arrays import add_key_prefix, select_key_prefix
from ...wordlist.annotations import (
    ALIGNMENT_COLUMN,
    MORPHEME_SETS_COLUMN,
    Annotations,
    parse_morpheme_sets,
)
from ...wordlist.clts import load_transcription_system
from ...wordlist.transcription import Transcriber
from ...wordlist.words import Lexicon
from ..checksums import find_edited_files, read_checksums
from ..codecs import create_method_codec
from ..model_files import (
    NamedArrays,
    pack_strings,
    read_model_file,
    read_optional_model_file,
    unpack_strings,
)
from .format_3 import attach_trees, decode_distance_fields, decode_tree, decode_wordlist_fields
from .score_tables import parse_score_tables

COGNATE_FILE = "cognates.safetensors"
FINGERPRINT_FILES = ("model/forms.safetensors", "model/results.safetensors")
# The settings that were constants in these formats.
FIXED_SETTINGS = {
    "sounds": "features",
    "training_words": 120_000,
    "kin_neighbours": 20,
    "kin_cosine": 0.3,
    "likeness_low": 0.2,
    "likeness_high": 0.65,
    "shrinkage": 5.0,
    "distance_offset": 0.1,
    "cluster_similarity": 0.05,
    "smoothing": 10.0,
    "cognate_threshold": 2.6,
    "loan_threshold": 1.2,
    "family_likeness": False,
}


def upgrade_description(directory: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """Convert the contents of model/run.json from format 1 or 2 to format 3."""
    settings = stored["recipe"]
    averages_synonyms = settings["scoring"] == "mean" and settings["encoder"] != "none"
    synonyms = "mean" if averages_synonyms else "closest"
    recipe = Recipe(**FIXED_SETTINGS | {"synonyms": synonyms} | settings)
    candidates = (replace(recipe, base=name) for name in RECIPES)
    recipe = min(candidates, key=lambda candidate: len(candidate.list_changed_settings()))
    checksums = read_checksums(directory)
    fingerprint = " ".join(item for name in FINGERPRINT_FILES for item in checksums.get(name, []))
    rootings = {description: key for key, description in ROOTING_DESCRIPTIONS.items()}
    return {
        "seeds": 1,
        "upgma": False,
        **stored,
        "fingerprint": fingerprint,
        "recipe": asdict(recipe),
        "replicates_asked": stored["replicates"],
        "is_from_older_format": True,
        "sound_systems": stored["sound_system"].split(" and "),
        "rooting": rootings[stored["rooting"]],
        "start": "scratch" if stored["start"] == "no encoder" else stored["start"],
    }


def read_run(directory: Path, description: dict[str, Any]) -> Run:
    """Read a run of format 1 or 2, given its upgraded model/run.json."""
    lists = read_model_file(directory, "wordlist.json") | {"mappings": []}
    form_arrays = read_model_file(directory, "forms.safetensors")
    result_arrays = read_model_file(directory, "results.safetensors")
    method_arrays = {
        "vectors": form_arrays.pop("vectors"),
        **add_key_prefix("weights", read_model_file(directory, "weights.safetensors")),
        **add_key_prefix("centring", select_key_prefix("centring", result_arrays)),
    }
    if description["replicates"] == get_default_replicate_count(len(lists["languages"])):
        description = description | {"replicates_asked": None}
    form_arrays["morpheme_sets"] = pack_strings([""] * len(form_arrays["language"]))
    values = decode_wordlist_fields(description, lists=lists, form_arrays=form_arrays)
    method = create_method_codec(values["recipe"]).decode(method_arrays)

    transcriber = Transcriber(load_transcription_system(None), values["segment_features"])
    lexicon = Lexicon(values["wordlist"], transcriber)
    result_arrays |= add_key_prefix("scoring", select_key_prefix("scale", result_arrays))
    result_arrays |= _compute_missing_results(result_arrays, method, lexicon)
    values |= decode_distance_fields(values, result_arrays)
    run = _attach_later_results(Run(path=directory, method=method, **values))
    return attach_trees(run, _decode_trees(run, result_arrays) | _read_cognate_tree(run))


def _compute_missing_results(arrays: NamedArrays, method: Method, lexicon: Lexicon) -> NamedArrays:
    """Compute the arrays that format 3 added. The stored results stay unchanged."""
    forms = lexicon.wordlist.forms
    is_ranked = arrays["stability.rank"] > 0
    ranked_forms = np.flatnonzero(is_ranked[forms.concept] | ~is_ranked.any())
    test = create_permutation_test_for_forms(
        lexicon, np.arange(len(forms)), PretrainedEmbedder("cpu")
    )
    similarity = estimate_pretrained_similarity(test, DistanceParameters.from_recipe(method.recipe))
    cluster_labels = cluster_related_languages(
        condense_matrix(similarity), test, RelatednessParameters.from_recipe(method.recipe)
    ).labels
    conflict = compute_within_cluster_conflict(squareform(arrays["distances"]), cluster_labels)
    words = method.prepare_forms(lexicon, ranked_forms)
    return {
        "histograms": compute_distance_histograms(words, is_ranked),
        "group": cluster_labels,
        "delta": conflict.delta_scores,
        "q_residual": conflict.q_residuals,
        "stability.is_by_retention": np.array([(arrays["stability.retention"] >= 0).any()]),
    }


def _decode_trees(run: Run, arrays: NamedArrays) -> dict[str, Tree]:
    tree = decode_tree(arrays, "tree")
    trees = derive_trees(
        RootedTree(tree=tree, rooting=run.root.rooting, mad=root_by_mad(tree)),
        smoothing=run.recipe.smoothing,
        upgma_distances=run.distances if run.provenance.has_upgma else None,
    )
    if seed_tree_ids := run.provenance.seed_tree_ids:
        for index, tree_id in enumerate(["consensus", *seed_tree_ids]):
            trees[tree_id] = decode_tree(arrays, f"seeds_tree_{index}")
    return trees


def _read_cognate_tree(run: Run) -> dict[str, Tree]:
    """Read the cognate tree from either of its Newick exports; model/ did not have it."""
    for name in (f"cldf/{COGNATE_TREE}.nwk", f"lingpy/{COGNATE_TREE}.nwk"):
        if not find_edited_files(run.path, [name]):
            labelled = read_tree(run.path / name)
            tip_by_id = {label: tip for tip, label in enumerate(labelled.tip_labels)}
            tips = np.array([tip_by_id[language_id] for language_id in run.language_ids])
            return {COGNATE_TREE: labelled.tree.prune_to_nodes(tips)}
    return {}


def _attach_later_results(run: Run) -> Run:
    """Attach the cognates, annotations, loans and scores, which were stored as string columns."""
    cognate_arrays = read_optional_model_file(run.path, COGNATE_FILE)
    loan_arrays = read_optional_model_file(run.path, "borrowings.safetensors")
    score_tables = read_optional_model_file(run.path, "scores.json")
    cognates = cognate_arrays and _parse_cognates(_unpack_columns(cognate_arrays))
    evaluation = score_tables and parse_score_tables(score_tables)
    return replace(
        run,
        cognates=cognates,
        annotations=_extract_annotations(cognates),
        loans=loan_arrays and _parse_loans(_unpack_columns(loan_arrays)),
        # The stored scores may be those of earlier cognate sets.
        evaluation=update_cognate_scores(
            evaluation, run.wordlist, cognates.label if cognates else None
        ),
    )


def _unpack_columns(arrays: NamedArrays) -> dict[str, list[str]]:
    return {key.partition(".")[2]: unpack_strings(data) for key, data in arrays.items()}


def _parse_cognates(columns: dict[str, list[str]]) -> Cognates:
    """Parse the cognate columns. An empty CONFIDENCE marks an annotation by the user."""
    labels = np.array(list(map(int, columns["COGID"])))
    confidence = np.array([float(cell or "nan") for cell in columns["CONFIDENCE"]])
    origin = np.where(np.isnan(confidence), Origin.USER, Origin.AUTOMATIC) * (labels > 0)
    morpheme_sets = parse_morpheme_sets(columns.get("COGIDS", [""] * len(labels)))
    return Cognates(
        label=labels,
        origin=origin.astype(np.int8),
        confidence=confidence,
        morpheme_counts=morpheme_sets.counts,
        morpheme_labels=morpheme_sets.set_ids,
        alignment=columns.get("ALIGNMENT"),
    )


def _extract_annotations(cognates: Cognates | None) -> Annotations | None:
    """Recover the annotations, which were stored only as the cognate sets themselves."""
    if not (cognates and (cognates.origin == Origin.USER).any()):
        return None
    columns = {MORPHEME_SETS_COLUMN: cognates.parts, ALIGNMENT_COLUMN: cognates.alignment}
    return Annotations(
        cognate_ids=cognates.label,
        columns={name: np.array(cells, object) for name, cells in columns.items() if cells},
        is_by_word=True,
    )


def _parse_loans(columns: dict[str, list[str]]) -> Loans:
    """Parse the loan columns. The one form of a cluster that is not a loan is the source."""
    is_loan = np.array(columns["BORROWED"]) == "yes"
    clusters = np.array(list(map(int, columns["BORID"])))
    source_forms = np.flatnonzero((clusters > 0) & ~is_loan)
    source_by_cluster = np.full(clusters.max() + 1, -1)
    source_by_cluster[clusters[source_forms]] = source_forms
    return Loans(
        score=np.array(list(map(float, columns["BORROWING_SCORE"]))),
        is_loan=is_loan,
        cluster=clusters,
        source=np.where(is_loan, source_by_cluster[clusters], -1),
    )
