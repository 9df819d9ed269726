"""Segmentation by orthography profiles, with default rules and rules for single languages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

lazy import segments

MAX_FORM_LENGTH = 300  # in characters, since the parser recurses at each grapheme
# As in Lexibank's profiles, ^ and $ match the start and the end of a form.
BUILTIN_RULES = {" ": "+", "^": "", "$": ""}


@dataclass(frozen=True)
class ProfileRules:
    """Mappings from a grapheme to its IPA segments."""

    default: dict[str, str] = field(default_factory=dict)
    by_language: dict[int, dict[str, str]] = field(default_factory=dict)  # by language index


class ProfileSegmenter:
    """Segments forms. The rules of a language override the default rules."""

    def __init__(self, rules: ProfileRules) -> None:
        self._rules = rules
        self._tokenizers: dict[int | None, segments.Tokenizer] = {}

    def segment_form(self, form: str, language_index: int) -> str:
        """Return space-separated segments, or "" if the profile does not cover the whole form."""
        if len(form) > MAX_FORM_LENGTH:
            return ""
        tokens = self._get_tokenizer(language_index).transform(f"^{form}$", "IPA")
        return "" if segments.REPLACEMENT_MARKER in tokens else " ".join(filter(None, tokens))

    def _get_tokenizer(self, language_index: int) -> segments.Tokenizer:
        # All languages without rules of their own share one tokenizer.
        key = language_index if language_index in self._rules.by_language else None
        if key not in self._tokenizers:
            language_rules = self._rules.by_language.get(language_index, {})
            self._tokenizers[key] = _create_tokenizer(
                BUILTIN_RULES | self._rules.default | language_rules
            )
        return self._tokenizers[key]


def _create_tokenizer(rules: Mapping[str, str]) -> segments.Tokenizer:
    profile = segments.Profile(
        *({"Grapheme": grapheme, "IPA": ipa} for grapheme, ipa in rules.items())
    )
    profile.tree = _MemoizedParser(profile.graphemes)
    return segments.Tokenizer(profile)


class _MemoizedParser(segments.tree.Tree):
    """Parses each suffix once. The base class takes exponential time in the number of digraphs."""

    def parse(self, line: str, error: Callable = segments.errors.replace) -> list[str]:
        self._cache: dict[tuple[str, int], tuple[list[str], int]] = {}
        return super().parse(line, error)

    def _parse(self, root: Any, line: str, idx: int) -> tuple[list[str], int]:
        if (line, idx) not in self._cache:
            self._cache[line, idx] = super()._parse(root, line, idx)
        graphemes, end = self._cache[line, idx]
        return list(graphemes), end
