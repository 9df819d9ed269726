"""Reading of a wordlist.tsv that the user has edited, with all of its columns."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ..util.garbage_collection import disable_gc
from ..wordlist.identifiers import normalize_text
from .files import require_text_file
from .headers import normalize_header
from .tables import Table, TableFile, read_table


def read_wordlist_header(
    path: Path, key_names: Collection[str], known_names: Iterable[str]
) -> list[str]:
    """Read the first line that has one of `key_names`. It is empty if there is none.

    A column of `known_names` gets that name, whatever its case and punctuation in the file.
    """
    require_text_file(path)
    header = TableFile(path=path, required_aliases=[list(key_names)]).read_header()
    canonical_names = {normalize_header(name): name for name in known_names}
    return [
        canonical_names.get(normalize_header(name), normalize_text(name).lstrip("*!"))
        for name in header
        if normalize_header(name)
    ]


@disable_gc()
def read_named_columns(path: Path, names: list[str]) -> Table:
    """Read the columns `names`, which `read_wordlist_header` has found."""
    table = read_table(path, {name: [name] for name in names}, names)
    assert table is not None
    return table
