"""Cognate sets for pretraining and validating the reflex network.

Expert sets are used where a source has them. The others are clustered by edit distance.
"""

import csv
import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rapidfuzz import distance, process
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from cldfbench_dualcwe.wordlist.segments import get_asjp_class, normalize_boundaries

type Matrix = list[dict[str, str]]  # for each cognate set, the segments by language
type Entry = tuple[str, str, str]  # a concept or cognate set, a language, and segments

# The test data of SIGTYP 2022, and datasets that share sources or varieties with it.
EXCLUDED_DATASETS = {
    *("bantubvd", "beidazihui", "birchallchapacuran", "bodtkhobwa", "bremerberta"),
    *("deepadungpalaung", "hillburmish", "kesslersignificance", "luangthongkumkaren", "wangbai"),
    *("beidasinitic", "lieberherrkhobwa", "starostinkaren"),
    "walworthpolynesian",  # the manual's example
}
VALIDATION_DATASETS = (
    *("abrahammonpa", "allenbai", "backstromnorthernpakistan", "castrosui", "davletshinaztecan"),
    *("felekesemitic", "hattorijaponic", "listsamplesize", "mannburmish"),
)
# Datasets of Lexibank Analysed, mostly dialect surveys, that add to the benchmark families.
LEXIBANK_DATASETS = (
    *("blumpanotacana", "cals", "castroyi", "castrozhuang", "chaconbaniwa", "chenhmongmien"),
    *("chindialectsurvey", "clarkkimmun", "dhakalsouthwesttibetic", "gravinachadic", "leeainu"),
    *("kleinewillinghoeferbikwinjen", "leekoreanic", "mitterhoferbena", "naganorgyalrongic"),
    *("othanieljen", "servamalagasy", "syrjaenenuralic", "wichmannmixezoquean", "yanglalo"),
    *("yangyi", "zhivlovobugrian", "zhoubizic", "houchinese", "liusinitic", "nagarajakhasian"),
    *VALIDATION_DATASETS,
)
MAX_LANGUAGE_COUNT = 60
MAX_WORD_LENGTH = 14
CLUSTER_THRESHOLD = 0.55
MIN_COMPOUND_FRACTION = 0.25  # above it, morphemes are clustered and not words
ASJP_VOWELS = str.maketrans("eE3ou", "iiaaa")

get_sound_class = cache(get_asjp_class)


def read_corpus(shared_directory: Path) -> dict[str, Matrix]:
    """Read the matrices by name. A name begins with that of its Lexibank dataset."""
    corpus = {}
    for name, entries in _read_lexibank(shared_directory / "data/lexibank-analysed/cldf").items():
        corpus[name] = _build_matrix(_cluster_words(entries))
    for path in sorted(shared_directory.glob("benchmarks/families/*.tsv")):
        rows = _read_tsv(path)
        dataset = path.stem.partition("-")[0]
        if rows[0].get("COGID") and dataset != "liusinitic":
            corpus.pop(dataset, None)
            entries = [(row["COGID"], row["DOCULECT"], row["TOKENS"]) for row in rows]
            corpus[path.stem] = _build_matrix(entry for entry in entries if entry[0])
        elif dataset not in LEXIBANK_DATASETS:
            entries = [(row["CONCEPT"], row["DOCULECT"], row["TOKENS"]) for row in rows]
            corpus[path.stem] = _build_matrix(_cluster_words(entries))
    for path in sorted(shared_directory.glob("benchmarks/protoforms/*.tsv")):
        corpus[f"{path.stem}-proto"] = _build_matrix(
            (row["COGID"], language, word)
            for row in _read_tsv(path)
            for language, word in row.items()
            if language != "COGID"
        )
    return {
        name: matrix
        for name, matrix in corpus.items()
        if name.partition("-")[0] not in EXCLUDED_DATASETS
    }


def is_validation_dataset(name: str) -> bool:
    return name.partition("-")[0] in VALIDATION_DATASETS


def _read_tsv(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def _read_lexibank(directory: Path) -> dict[str, list[Entry]]:
    entries = defaultdict(list)
    with zipfile.ZipFile(directory / "forms.csv.zip") as archive:
        rows = csv.reader(io.TextIOWrapper(archive.open(archive.namelist()[0]), "utf8"))
        for _, language, concept, _, segments, *_ in rows:
            if (dataset := language.partition("-")[0]) in LEXIBANK_DATASETS:
                entries[dataset].append((concept, language, segments))
    return entries


def _cluster_words(entries: list[Entry]) -> Iterable[Entry]:
    """Replace each concept by a cluster of its words, by average linkage."""
    languages = set(list(dict.fromkeys(entry[1] for entry in entries))[:MAX_LANGUAGE_COUNT])
    is_compounding = sum("+" in entry[2] for entry in entries) > MIN_COMPOUND_FRACTION * len(
        entries
    )
    words_by_concept = defaultdict(list)
    for concept, language, word in entries:
        if language in languages:
            parts = word.split(" + ") if is_compounding else [word]
            words_by_concept[concept] += [(language, part) for part in parts]
    for concept, words in words_by_concept.items():
        if len(words) < 2:
            continue
        classes = [
            "".join(
                get_sound_class(segment)[0]
                for segment in word.split()
                if segment[0] not in "⁰¹²³⁴⁵+"
            )
            for _, word in words
        ]
        # The mean over fine and coarse vowel classes makes a vowel change count less.
        distances = sum(
            process.cdist(strings, strings, scorer=distance.Levenshtein.normalized_distance) / 2
            for strings in (classes, [string.translate(ASJP_VOWELS) for string in classes])
        )
        tree = linkage(squareform(distances, checks=False), "average")
        for label, (language, word) in zip(fcluster(tree, CLUSTER_THRESHOLD, "distance"), words):
            yield f"{concept}-{label}", language, word


def _build_matrix(entries: Iterable[Entry]) -> Matrix:
    sets: dict[str, dict[str, str]] = defaultdict(dict)
    entries = list(entries)
    for (set_id, language, _), word in zip(entries, normalize_boundaries([e[2] for e in entries])):
        segments = [segment for segment in word.split() if segment != "-"]
        if 0 < len(segments) <= MAX_WORD_LENGTH:
            sets[set_id].setdefault(language, " ".join(segments))
    return [members for members in sets.values() if len(members) > 1]
