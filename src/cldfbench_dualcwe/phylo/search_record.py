"""The provenance of a maximum-likelihood tree."""

import re
from dataclasses import dataclass

FILE_DESCRIPTION_PREFIX = "a search whose trees were read from "
IQTREE_DESCRIPTION_PATTERN = re.compile(
    r"the (?P<mode>full|fast) search of IQ-TREE (?:(?P<version>\S+) )?"
    r"under the model (?P<model>\S+)"
)


@dataclass(frozen=True, kw_only=True)
class TreeSearch:
    """A completed search: either an IQ-TREE call, or trees that were read from a file."""

    tree_file_name: str = ""  # if set, the other fields are unknown
    version: str = ""  # of IQ-TREE; empty if it reported none
    is_thorough: bool = False
    model: str = ""  # the substitution model, in IQ-TREE's notation

    def describe(self, citation: str = "") -> str:
        """Format a noun phrase that completes "found by". `citation` follows IQ-TREE's version."""
        if self.tree_file_name:
            return FILE_DESCRIPTION_PREFIX + self.tree_file_name
        mode = "full" if self.is_thorough else "fast"
        program = " ".join(filter(None, ["IQ-TREE", self.version, citation]))
        return f"the {mode} search of {program} under the model {self.model}"


def parse_search_description(description: str) -> TreeSearch | None:
    """Invert `TreeSearch.describe`, for storage formats that kept only the description."""
    if not description:
        return None
    if match := IQTREE_DESCRIPTION_PATTERN.fullmatch(description):
        return TreeSearch(
            version=match["version"] or "",
            is_thorough=match["mode"] == "full",
            model=match["model"],
        )
    return TreeSearch(tree_file_name=description.removeprefix(FILE_DESCRIPTION_PREFIX))
