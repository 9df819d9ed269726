"""Tuned constants for detecting the layout and the transcription of a table."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LayoutParameters:
    """Thresholds for assigning roles to the columns of a table without metadata."""

    # The mean number of rows per label from which a table must hold several languages.
    max_rows_per_label: int = 2
    # With an empty corner cell, the fractions of known glosses in the first row and in the
    # first column must differ by this much to determine which of them holds the concepts.
    min_gloss_fraction_difference: float = 0.3
    # If they differ by this much against what the header says, the user must decide.
    min_contradicting_difference: float = 0.5
    # The number of labels or cells below which their content proves nothing.
    min_label_count: int = 3
    # A line is a row of concepts, not a header, if it has this many cells besides the aliases,
    # and this fraction of known glosses.
    min_gloss_row_width: int = 10
    min_gloss_row_fraction: float = 0.6
    # The forms and the concepts are swapped if there are this many concepts per distinct form.
    min_swapped_ratio: float = 1.5
    gloss_sample_size: int = 200  # the number of values to look up in Concepticon
    # A language holds translations, not IPA, if it has this many cells and this fraction of
    # glosses. The second fraction applies if it is named after a common gloss language.
    min_translation_cells: int = 10
    min_translation_fraction: float = 0.8
    min_named_translation_fraction: float = 0.4
    # A language holds categories, not words, if it has this many cells and each value repeats.
    min_category_cells: int = 10
    min_cells_per_category: int = 3
    # One value is a placeholder if it fills this fraction of a language's cells.
    min_filler_fraction: float = 0.3
    # The fraction of the cells of a row or column that decides what it holds.
    min_line_fraction: float = 0.8
    # The fraction of the concepts from which those with one-letter words are cognate codes.
    min_code_line_fraction: float = 0.25
    # Words are segmented if spaces are over this fraction of their characters.
    min_space_fraction: float = 0.3


@dataclass(frozen=True, kw_only=True)
class AsjpDetectionParameters:
    """Thresholds for detecting ASJP code in a column that is declared as IPA."""

    # The maximum number of words to inspect.
    sample_size: int = 2000
    # The fraction of words that must consist of ASJP characters only.
    min_alphabet_fraction: float = 0.9
    # The fraction of words that must have a character sequence that IPA does not allow.
    min_diagnostic_fraction: float = 0.05


@dataclass(frozen=True, kw_only=True)
class ToneDetectionParameters:
    """The threshold for reading the digit 7 as a tone, and not as a glottal stop."""

    # The fraction of a language's forms that must have another digit after a letter.
    min_numbered_fraction: float = 0.1


TONE_DETECTION_PARAMETERS = ToneDetectionParameters()
LAYOUT_PARAMETERS = LayoutParameters()
ASJP_DETECTION_PARAMETERS = AsjpDetectionParameters()
