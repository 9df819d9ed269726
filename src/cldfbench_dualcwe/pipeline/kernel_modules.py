"""The modules whose kernels each command calls, in order of first use, for precompilation."""

_TREE_MODULES = ("phylo.bionj", "phylo.rooting")
_EXPORT_MODULES = ("util.string_column", "corrections.hashing")
_WORD_SCORE_MODULES = ("alignment.pair_scores", "alignment.word_scores", "cognacy.linkage")
_COGNATE_SET_MODULES = (
    "cognacy.margins",
    "distances.similarity_sums",
    *_TREE_MODULES,
    "alignment.profile",
    "alignment.sites",
    "alignment.patterns",
)
_EVIDENCE_MODULES = ("reconstruction.ancestral_states",)

TRAINING_MODULES = (
    "distances.similarity_sums",
    "distances.comparers",
    "distances.within_cluster",
    *_TREE_MODULES,
    "phylo.branch_lengths",
    *_EXPORT_MODULES,
)
LOAN_MODULES = (*_WORD_SCORE_MODULES, "contact.candidates", *_EXPORT_MODULES)
COGNATE_MODULES = (
    *_WORD_SCORE_MODULES,
    *_COGNATE_SET_MODULES,
    *_EVIDENCE_MODULES,
    *_EXPORT_MODULES,
)
EXPLANATION_MODULES = (
    *_WORD_SCORE_MODULES,
    *_COGNATE_SET_MODULES,
    "contact.candidates",
    *_EVIDENCE_MODULES,
    *_EXPORT_MODULES,
)
