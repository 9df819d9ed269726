from cldfbench_dualcwe.evaluation.rank_correlation import compute_rank_deviations
from cldfbench_dualcwe.evaluation.scores import Disagreement


def test_deviations_use_ranks_within_overlap():
    ranking = {"a": 1, "b": 2, "c": 3}
    references = {"x": {"z": 0, "c": 5, "a": 9}, "y": {"a": 1, "c": 2, "b": 3}}
    concept_names = {concept_id: concept_id.upper() for concept_id in ranking}
    assert compute_rank_deviations(ranking, references, concept_names=concept_names) == [
        Disagreement(concept="A", rank=1, deviations={"x": 1, "y": 0}, mean=0.5),
        Disagreement(concept="B", rank=2, deviations={"y": 1}, mean=1),
        Disagreement(concept="C", rank=3, deviations={"x": -2, "y": -1}, mean=-1.5),
    ]
