"""The header names that each role of a wordlist column may have, in order of preference."""

from .headers import ColumnAliases, normalize_header
from .options import ReaderOptions

DEFAULT_ALIASES = {
    "id": ["ID"],
    "language": [
        *("DOCULECT", "LANGUAGE_ID", "LANGUAGE", "TAXON", "TAXA", "VARIETY", "DIALECT", "LECT"),
        *("LANGUAGES", "LANG", "LANGUAGE_NAME"),
    ],
    "concept": [
        *("CONCEPT", "PARAMETER_ID", "GLOSS", "CONCEPTS", "MEANING", "GLOSSES", "CONCEPT_ID"),
        *("ENGLISH_GLOSS", "CONCEPTICON_GLOSS"),
    ],
    "segments": ["TOKENS", "SEGMENTS", "IPATOKENS"],
    "form": ["FORM", "COUNTERPART", "VALUE", "WORD", "ORTHOGRAPHY", "SPELLING", "LEXEME"],
    "ipa": ["IPA", "TRANSCRIPTION", "PHONETIC", "PHONEMIC", "IPA_FORM", "PRONUNCIATION"],
    "asjp": ["ASJP"],
    "concepticon": ["CONCEPTICON_ID", "CONCEPTICON"],
    "glottocode": ["GLOTTOCODE", "GLOTTOLOG"],
    "name": ["LANGUAGE_NAME"],
    "family": ["FAMILY"],
    "latitude": ["LATITUDE"],
    "longitude": ["LONGITUDE"],
    "loan": ["LOAN"],
    "borrowing": ["BORROWING"],
    "detected": ["BORROWED"],
    "cognate_set": [
        "COGID",
        "EXPERT_COGID",
        "COGNACY",
        "COGNATESET_ID",
        "COGNATE_SET",
        "COGNATE_CLASS",
    ],
    "morpheme_sets": ["COGIDS"],
    "merge_base": ["MERGE_BASE"],  # of a run's own wordlist.tsv
    # These may distinguish varieties that share a value in the language column.
    "label": ["LANGUAGE", "LANGUAGE_NAME"],
    "variety": ["VARIETY", "DIALECT"],
}
WORD_ROLES = ("segments", "form", "ipa", "asjp")
# The roles that describe a language or a concept rather than a form.
ATTRIBUTE_ROLES = {
    "language": ["glottocode", "name", "family", "latitude", "longitude"],
    "concept": ["concepticon"],
}
# Holds the concepts if no other column does. Otherwise it is a language like any other.
FALLBACK_CONCEPT_ALIAS = "ENGLISH"


def build_column_aliases(options: ReaderOptions) -> dict[str, list[str]]:
    """Combine the default aliases with the user's. A named header loses its default role."""
    assigned_names = {
        normalize_header(header)
        for headers in [
            *options.headers_by_role.values(),
            options.kept_names,
            options.ignored_names,
        ]
        for header in headers
    }
    aliases = {
        role: [name for name in names if normalize_header(name) not in assigned_names]
        for role, names in DEFAULT_ALIASES.items()
    }
    if "form" in options.headers_by_role:
        aliases["ipa"] = []
    return aliases | options.headers_by_role


def list_word_aliases(aliases: ColumnAliases) -> list[str]:
    return [name for role in WORD_ROLES for name in aliases[role]]
