"""What a reconstruction consists of. Segments are strings, and a gap is "-"."""

from dataclasses import dataclass
from typing import NamedTuple


class Context(NamedTuple):
    """The segments, word edge "#" and morpheme boundary "+" that fill one side of a condition."""

    label: str  # as printed: "i, e" or "V[front]"
    members: tuple[str, ...]


@dataclass(frozen=True)
class Condition:
    """Where a sound law applies. A side that is None matches anything."""

    left: Context | None = None
    right: Context | None = None
    next_vowel: Context | None = None
    is_negated: bool = False

    def __bool__(self) -> bool:
        return any((self.left, self.right, self.next_vowel))

    def holds_in_context(self, left: str, right: str, next_vowel: str) -> bool:
        return self.is_negated != (
            (self.left is None or left in self.left.members)
            and (self.right is None or right in self.right.members)
            and (self.next_vowel is None or next_vowel in self.next_vowel.members)
        )

    def format_context(self) -> str:
        """Return the part of a law after its slash, such as `_ i, e`; "" without a condition."""
        if not self:
            return ""
        left, right = (side.label if side else "" for side in (self.left, self.right))
        if left and right:
            left, right = (f"{{{side}}}" if ", " in side else side for side in (left, right))
        if self.next_vowel:
            right = f"C₀ {self.next_vowel.label}"
        return "except " * self.is_negated + f"{left} _ {right}".strip()


@dataclass(frozen=True)
class SoundLaw:
    """A regular change on the branch above a node.

    The laws of a branch apply at once to the form at its upper end. Of those with one source, the
    first whose condition holds applies.
    """

    node: int
    source: str
    target: str
    condition: Condition
    supporting_labels: tuple[int, ...]  # cognate sets
    exception_labels: tuple[int, ...]
    direction_probability: float
    is_directed: bool  # whether `direction_probability` is high enough for an arrow
    is_notational: bool  # whether it may be a mere difference of transcription
    is_elsewhere: bool = False  # whether earlier laws of the branch have the same source
    later_laws: tuple[int, ...] = ()  # indices of the branch's laws that must have followed it
    # The clearest examples: a form below the branch, and one outside that keeps the source, or -1.
    examples: tuple[tuple[int, int], ...] = ()

    def format_context(self) -> str:
        return self.condition.format_context() or "elsewhere" * self.is_elsewhere

    def format_rule(self) -> str:
        """Return `*k > tʃ / _ i, e`, or `l : r` where the direction cannot be told."""
        source, target = ("∅" if name == "-" else name for name in (self.source, self.target))
        if self.is_directed:
            rule = f"{'*' * (self.source != '-')}{source} > {target}"
        else:
            rule = f"{source} : {target}"
        context = self.format_context()
        return f"{rule} / {context}" if context else rule


class ProtoSegment(NamedTuple):
    name: str  # a gap only where there is a runner-up
    probability: float
    runner_up: str  # "" unless another state is nearly as probable


class DerivationStage(NamedTuple):
    """A set's form at a node, after the laws of the branch above it."""

    node: int
    law_indices: tuple[int, ...]
    segments: str


@dataclass(frozen=True)
class ProtoWord:
    """The oldest form of a cognate set."""

    label: int
    node: int
    form_indices: tuple[int, ...]
    segments: tuple[ProtoSegment, ...]
    alignment: str  # the segments in the columns of the set's alignment
    probability: float
    is_given: bool
    # One for each branch on which a law applies to it, from the top down.
    stages: tuple[DerivationStage, ...] = ()

    @property
    def segment_names(self) -> tuple[str, ...]:
        return tuple(segment.name for segment in self.segments if segment.name != "-")

    def format_notation(self) -> str:
        """Return the form with its close runners-up, such as `*p|f a (ʔ) u`."""
        return "*" + " ".join(map(_format_segment, self.segments))


def _format_segment(segment: ProtoSegment) -> str:
    if segment.name == "-":
        return f"∅|{segment.runner_up}"
    if segment.runner_up == "-":
        return f"({segment.name})"
    return f"{segment.name}|{segment.runner_up}" if segment.runner_up else segment.name


class IrregularWord(NamedTuple):
    """A word that the laws do not derive from its proto-form."""

    form_index: int
    label: int
    expected: str
    mismatch_count: int


@dataclass(frozen=True)
class FamilyReconstruction:
    """The proto-forms and sound laws of one family or clade."""

    parents: tuple[int, ...]  # its tree: tips first and the root last
    language_indices: tuple[int, ...]  # by tip
    protoforms: tuple[ProtoWord, ...]
    laws: tuple[SoundLaw, ...]  # from the root down
    irregular_words: tuple[IrregularWord, ...]
    has_ancestor: bool  # whether its root is an attested language
    vowels: tuple[str, ...]
    tones: tuple[str, ...]

    def list_node_languages(self) -> list[list[int]]:
        """Return the indices of the languages below each node."""
        languages = [[index] for index in self.language_indices]
        languages += [[] for _ in self.parents[len(languages) :]]
        for node, parent in enumerate(self.parents[:-1]):
            languages[parent] += languages[node]
        return list(map(sorted, languages))


@dataclass(frozen=True)
class Reconstruction:
    """The result of `reconstruct`, with the options from which it can be computed again."""

    families: tuple[FamilyReconstruction, ...]
    clade: tuple[int, ...] = ()  # language indices; empty for every family of the run
    ancestor: int | None = None  # a language index
    is_morpheme_based: bool = False  # whether labels are those of morpheme sets
