"""Inputs for the reconstruction algorithms, without a run."""

from collections import Counter
from functools import cache

import numpy as np

from cldfbench_dualcwe.alignment.multiple import align_cognate_sets
from cldfbench_dualcwe.alignment.tokenization import tokenize_transcriptions
from cldfbench_dualcwe.phylo.tree import Tree
from cldfbench_dualcwe.reconstruction.family import FamilyData
from cldfbench_dualcwe.wordlist.clts import load_transcription_system
from cldfbench_dualcwe.wordlist.transcription import Transcriber

GIVEN = -1  # in place of a language


@cache
def get_transcriber():
    return Transcriber(load_transcription_system(None))


def tokenize(transcriptions):
    return tokenize_transcriptions(list(transcriptions), get_transcriber())


def build_family_data(words, parents, *, is_aligned=False):
    """Build the input from (language, cognate set, segments), on a tree with unit lengths."""
    set_sizes = Counter(label for _, label, _ in words)
    tips, labels, segments = zip(*(word for word in words if set_sizes[word[1]] > 1))
    tips, labels, tokens = np.array(tips), np.array(labels), tokenize(segments)
    tip_count = min(parents[:-1])
    return FamilyData(
        aligned=tokens if is_aligned else align_cognate_sets(tokens, labels),
        labels=labels,
        tips=tips,
        form_indices=np.arange(len(tips)),
        tree=Tree.from_parents(np.array(parents), np.ones(len(parents)), tip_count),
        language_indices=np.arange(tip_count),
        cluster_labels=np.zeros(tip_count, int),
        clade_node=len(parents) - 1,
        has_ancestor=GIVEN in tips,
    )


def convert_simulation(family):
    words = [(language, label, segments) for language, _, label, segments in family.words]
    return build_family_data(words, family.parents)
