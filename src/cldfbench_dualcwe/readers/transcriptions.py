"""Choice between the transcription columns of a table, and conversion of ASJP code to IPA."""

import re
from collections.abc import Container
from pathlib import Path

from ..config.readers import ASJP_DETECTION_PARAMETERS, AsjpDetectionParameters
from ..errors import UserError
from ..wordlist.asjp_code import convert_asjp_to_ipa, is_asjp_code
from ..wordlist.cell_parsing import is_placeholder
from ..wordlist.model import Wordlist
from ..wordlist.synonyms import Synonym, expand_synonyms
from .asjp_lists import LOAN_PREFIX
from .options import ReaderOptions


def fill_form_column(
    columns: dict[str, list[str]], present_roles: Container[str], options: ReaderOptions
) -> None:
    """Set `columns["form"]` to the transcription to use.

    If the table has an IPA column, an orthographic form is never segmented as IPA.
    """
    if options.is_asjp and "asjp" in present_roles:
        columns["form"] = columns["asjp"]
        columns["segments"] = [""] * len(columns["asjp"])
    elif options.prefers_ipa and "ipa" in present_roles:
        rows = zip(columns["segments"], columns["form"], columns["ipa"])
        columns["form"] = [form if segments and form else ipa for segments, form, ipa in rows]
    elif "form" not in present_roles:
        columns["form"] = columns["ipa" if "ipa" in present_roles else "asjp"]


def ensure_ipa(path: Path, wordlist: Wordlist, options: ReaderOptions) -> Wordlist:
    """Convert declared ASJP code to IPA. Raises a `UserError` for undeclared ASJP code."""
    if options.is_asjp:
        return _convert_asjp_forms(wordlist)
    if _has_asjp_forms(wordlist, include_unsegmented=options.prefers_ipa):
        raise UserError(f"The forms in {path} appear to be ASJP code, not IPA. Pass --asjp.")
    return wordlist


def _has_asjp_forms(
    wordlist: Wordlist,
    *,
    include_unsegmented: bool,
    parameters: AsjpDetectionParameters = ASJP_DETECTION_PARAMETERS,
) -> bool:
    """Test an evenly spaced sample of the forms for ASJP code."""
    stride = len(wordlist.forms) // parameters.sample_size + 1
    sample = wordlist.forms.select_rows(slice(None, None, stride))
    words = (
        segments or (form if include_unsegmented else "")
        for form, segments in zip(sample.form, sample.segments)
    )
    return is_asjp_code([word for word in words if not is_placeholder(word)], parameters)


def _convert_asjp_forms(wordlist: Wordlist) -> Wordlist:
    synonyms = {}
    for row, (form, segments) in enumerate(zip(wordlist.forms.form, wordlist.forms.segments)):
        words = (
            [segments.replace(" ", "").replace("+", " ")] if segments else re.split("[,;]", form)
        )
        synonyms[row] = [
            Synonym(word, *convert_asjp_to_ipa(word.lstrip(LOAN_PREFIX)))
            for word in map(str.strip, words)
            if _is_asjp_word(word)
        ]
    wordlist = expand_synonyms(wordlist, synonyms)
    return wordlist.drop_forms(wordlist.forms.segments == "", "no valid ASJP code")


def _is_asjp_word(text: str) -> bool:
    """In ASJP code, `NaN` is ŋaŋ and `!` is a click, so neither is a placeholder."""
    return text in ("NaN", "!") or not is_placeholder(text)
