"""Groups of languages by column value."""

from types import SimpleNamespace

import pytest

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.wordlist.index import get_language_column, resolve_language_group
from cldfbench_dualcwe.wordlist.model import Language

ATTRIBUTES_BY_NAME = {
    "Latin": {"Clade": "Italic", "Script": "Latin"},
    "Danish": {"Clade": "Germanic;North", "Script": "Latin", "Area": "North"},
    "Gothic": {"Clade": "Germanic;East"},
    "Saami": {"Area": "North"},
}
WORDLIST = SimpleNamespace(
    languages=[
        Language(id=name, name=name, input="toy", dataset="toy", attributes=(*values.items(),))
        for name, values in ATTRIBUTES_BY_NAME.items()
    ]
)


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("germanic", [1, 2]),
        ("East,Italic", [0, 2]),
        ("Latin", [0]),
        ("Script=Latin", [0, 1]),
        ("area=North", [1, 3]),
    ],
)
def test_group_by_column_value(group, expected):
    assert resolve_language_group(WORDLIST, group, "GROUP") == expected


def test_ambiguous_value_is_refused():
    with pytest.raises(UserError, match="Clade=North or Area=North"):
        resolve_language_group(WORDLIST, "North", "GROUP")


def test_get_language_column():
    assert get_language_column(WORDLIST, "area") == ["", "North", "", "North"]
    assert get_language_column(WORDLIST, "Colour") is None
