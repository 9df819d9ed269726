"""A run as an in-memory LingPy wordlist."""

from collections import defaultdict
from types import ModuleType
from typing import Any

import numpy as np

from ..run import Run
from ..util.lingpy_logging import import_lingpy
from .lingpy_cells import parse_column
from .lingpy_wordlist import build_wordlist_columns


def create_lingpy_wordlist(run: Run) -> Any:
    """Build the `lingpy.Wordlist` that wordlist.tsv would give, with distances and the tree.

    Proto-languages are left out, since neither the distances nor the tree have them.
    """
    # LingPy's import leaves a reference cycle with the calling frame, which must hold no data.
    return _build_wordlist(import_lingpy(), run)


def _build_wordlist(lingpy: ModuleType, run: Run) -> Any:
    columns = build_wordlist_columns(run, include_protoforms=False)
    del columns["ID"]
    # Parsing by column is faster than LingPy's reader, which looks up the type of each cell
    # among about 200 aliases.
    configuration_path = lingpy.util.data_path("conf", "wordlist.rc")
    _, parser_by_column, *_ = lingpy.basic.parser.read_conf(configuration_path)
    header = [name.lower() for name in columns]
    parsed_columns = [
        parse_column(parser_by_column.get(name, str), columns.pop(name)) for name in list(columns)
    ]
    rows = list(map(list, zip(*parsed_columns)))
    wordlist = lingpy.Wordlist({0: header, 1: rows[0]})
    _replace_rows(wordlist, rows)

    index_by_id = {language_id: index for index, language_id in enumerate(run.language_ids)}
    language_indices = [index_by_id[language_id] for language_id in wordlist.cols]
    wordlist._meta["distances"] = run.distances[np.ix_(language_indices, language_indices)].tolist()
    wordlist._meta["tree"] = lingpy.Tree(run.newick())
    return wordlist


def _replace_rows(wordlist: Any, rows: list[list]) -> None:
    """Give `wordlist` the data and the indices that its constructor would build from `rows`.

    The constructor raises and catches an exception for every empty cell of its table of concepts by
    languages, which takes most of the time for a large run.
    """
    wordlist._data = dict(enumerate(rows, 1))
    concepts: dict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    concept_column, language_column = wordlist._rowIdx, wordlist._colIdx
    for row_id, row in wordlist._data.items():
        concepts[row[concept_column]][row[language_column]].append(row_id)
    languages = sorted(set().union(*concepts.values()), key=str.lower)
    wordlist._dict, wordlist.rows = dict(concepts), sorted(concepts, key=str.lower)
    wordlist.cols[:] = languages  # also held in `_meta`
    wordlist.height, wordlist.width = len(concepts), len(languages)

    line_counts = [max(map(len, ids.values())) for ids in concepts.values()]
    table = wordlist._array = np.zeros((sum(line_counts), len(languages)), int)
    language_indices = {language: index for index, language in enumerate(languages)}
    wordlist._idx, first_line = {}, 0
    for (concept, ids_by_language), line_count in zip(concepts.items(), line_counts):
        for language, row_ids in ids_by_language.items():
            for line, row_id in enumerate(row_ids, first_line):
                table[line, language_indices[language]] = row_id
        ids_by_language |= dict.fromkeys(languages, list[int]()) | ids_by_language
        wordlist._idx[concept] = list(range(first_line, first_line + line_count))
        first_line += line_count
