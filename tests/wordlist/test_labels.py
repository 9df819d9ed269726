from cldfbench_dualcwe.wordlist.labels import (
    create_concept_labels,
    create_display_labels,
    create_newick_names,
)
from cldfbench_dualcwe.wordlist.model import Concept, Language


def create_languages(*names):
    return [
        Language(id=f"l{index}", name=name, input="toy", dataset="toy")
        for index, name in enumerate(names)
    ]


def test_display_labels_qualify_repeated_names():
    languages = create_languages("Kui", "Abui", "Kui", "Western Pantar")
    labels = create_display_labels(languages, max_length=8)
    assert labels == ["Kui [l0]", "Abui", "Kui [l2]", "Western…"]


def test_newick_names_qualify_invalid_names():
    labels = create_newick_names(create_languages("Kui", "KUI", "12", "", "Old Norse"))
    assert labels == ["Kui_l0", "KUI_l1", "12_l2", "Language_l3", "Old_Norse"]


def test_concept_labels_avoid_existing_names():
    concepts = [Concept("1", "bark"), Concept("2", "bark"), Concept("3", "bark (1)")]
    assert create_concept_labels(concepts) == ["bark (1) (1)", "bark (2)", "bark (1)"]
