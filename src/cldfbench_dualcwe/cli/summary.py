"""The summary that `train` and `add` print for a new run."""

from collections.abc import Collection, Iterator

from ..distances.results import SeedStatistics
from ..export.findings import summarize_findings
from ..run import Run
from ..util.formatting import format_count, format_truncated_list
from ..wordlist.model import Omission
from ..wordlist.omissions import describe_omissions
from .output import print_lines

MAX_STABLE_CONCEPTS = 8


def print_summary(run: Run, *, known_omissions: Collection[Omission] = ()) -> None:
    """Print the run's input, findings and location, without repeating `known_omissions`."""
    print_lines(*_describe_input(run, set(known_omissions)))
    print_lines(*summarize_findings(run))
    print_lines(*_describe_tree(run))
    if run.seed_statistics:
        print_lines(_describe_seeds(run, run.seed_statistics))
    print_lines(_describe_stability(run))
    print_lines(*run.notes)
    if run.annotations:
        print_lines(
            "Your judgements are kept. Further words are marked in CHECK in lingpy/wordlist.tsv."
        )
    directory = run.path.resolve() if run.path.name in ("", "..") else run.path
    print_lines(f"Wrote {directory}. To explore it, open {run.path / 'report.html'}")


def _describe_input(run: Run, known_omissions: set[Omission]) -> Iterator[str]:
    wordlist = run.wordlist
    provenance = run.provenance
    yield (
        f"{format_count(len(wordlist.languages), 'language')}, "
        f"{format_count(len(wordlist.concepts), 'concept')}, "
        f"{format_count(len(wordlist.forms), 'form')}"
    )
    yield from (dataset.layout for dataset in wordlist.inputs if dataset.layout)
    versions = [f"{dataset.id} {dataset.version}" for dataset in wordlist.inputs if dataset.version]
    if versions:
        yield f"Data: {format_truncated_list(versions)}"
    systems = provenance.describe_transcription_systems()
    yield f"Recipe {run.recipe.name}, seed {provenance.seed}, sounds from the {systems}"
    yield from describe_omissions(
        omission for omission in wordlist.omissions if omission not in known_omissions
    )
    if wordlist.mappings:
        mapped_count = sum(1 for mapping in wordlist.mappings if mapping.concepticon_id)
        yield (
            f"{mapped_count} of {len(wordlist.mappings)} glosses have a Concepticon ID now. "
            "Check glosses.tsv."
        )
    has_dropped_loans = any(omission.is_loan for omission in wordlist.omissions)
    if provenance.selection["drop_loans"] and not has_dropped_loans:
        yield "--drop-loans left nothing out: no form of the input is flagged as a loan."
    if proto_count := sum(language.is_proto for language in wordlist.languages):
        proto_languages = format_count(proto_count, "proto-language")
        yield f"{proto_languages}, kept and flagged in cldf/languages.csv"


def _describe_tree(run: Run) -> Iterator[str]:
    provenance = run.provenance
    if provenance.tree_search:
        yield f"Tree by maximum likelihood, from {provenance.tree_search.describe()}"
    replicate_count = provenance.replicate_count
    support = f"; support from {replicate_count} replicates" if replicate_count else ""
    yield f"Tree rooted {run.root.describe_rooting()}{support}"
    yield "Branch lengths are not years."


def _describe_seeds(run: Run, statistics: SeedStatistics) -> str:
    consensus = run.trees["consensus"].tree
    split_count = max(len(consensus) - consensus.tip_count - 2, 0)
    max_split_count = max(consensus.tip_count - 3, 0)
    return (
        f"{run.provenance.seed_count} seeds: distances have a mean of "
        f"{statistics.distance_mean.mean():.3f} and a mean SD of "
        f"{statistics.distance_sd.mean():.4f}; their consensus tree keeps "
        f"{split_count} of {max_split_count} splits"
    )


def _describe_stability(run: Run) -> str:
    stability = run.stability
    if concept_indices := stability.select_most_stable(MAX_STABLE_CONCEPTS).tolist():
        names = [run.wordlist.concepts[index].name for index in concept_indices]
        return f"Most stable: {', '.join(names)}"
    if len(stability.sort_ranked_concepts()):
        tied_count = int((stability.rank == 1).sum())
        return f"{format_count(tied_count, 'concept')} are tied as the most stable."
    if (stability.retention >= 0).any():
        return (
            "No ranking of concepts by stability: they do not differ, or few languages have each."
        )
    return "No ranking of concepts by stability: too few languages are related."
