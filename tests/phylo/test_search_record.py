import pytest

from cldfbench_dualcwe.phylo.search_record import TreeSearch, parse_search_description


@pytest.mark.parametrize(
    "search, description",
    [
        (
            TreeSearch(version="2.0.7", model="GTR2+FO+G4"),
            "the fast search of IQ-TREE 2.0.7 under the model GTR2+FO+G4",
        ),
        (
            TreeSearch(is_thorough=True, model="GTR2+FO"),
            "the full search of IQ-TREE under the model GTR2+FO",
        ),
        (
            TreeSearch(tree_file_name="output of IQ-TREE.nwk"),
            "a search whose trees were read from output of IQ-TREE.nwk",
        ),
    ],
)
def test_description_round_trip(search, description):
    assert search.describe() == description
    assert parse_search_description(description) == search


def test_parse_empty_description():
    assert parse_search_description("") is None


def test_file_name_gets_no_citation():
    assert "[@key]" not in TreeSearch(tree_file_name="output of IQ-TREE.nwk").describe("[@key]")
