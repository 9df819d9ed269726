"""Loading of datasets from their locators."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..wordlist.glosses import assign_concepticon_ids
from ..wordlist.model import Wordlist
from ..wordlist.selection import Selection
from .cldf import read_cldf_wordlist
from .cldf_metadata import MissingMetadataError, get_cldf_directory
from .gloss_table import read_gloss_table
from .locators import resolve_locator
from .options import ReaderOptions, parse_column_assignments
from .plain import CLDF_FORMS_FILE, read_plain_wordlist

type Locators = str | Path | Sequence[str | Path]


def load_datasets(locators: Locators, selection: Selection) -> list[Wordlist]:
    """Read each dataset with the options of `selection`, and map its glosses to Concepticon."""
    headers_by_role = parse_column_assignments(selection.columns)
    options = ReaderOptions(
        kept_names=headers_by_role.pop("keep", []),
        ignored_names=headers_by_role.pop("ignore", []),
        headers_by_role=headers_by_role,
        prefers_ipa=selection.assume_ipa,
        is_asjp=selection.asjp,
    )
    locators = [locators] if isinstance(locators, str | Path) else locators
    if not locators:
        raise UserError("Name at least one dataset.")
    return [_map_glosses(read_dataset(locator, options), selection) for locator in locators]


def _map_glosses(wordlist: Wordlist, selection: Selection) -> Wordlist:
    overrides = {}
    if selection.glosses:
        overrides = read_gloss_table(Path(selection.glosses).expanduser(), wordlist.inputs[0].id)
    return assign_concepticon_ids(
        wordlist, language_code=selection.gloss_language, overrides=overrides
    )


def read_dataset(locator: str | Path, options: ReaderOptions | None = None) -> Wordlist:
    location = resolve_locator(locator)
    wordlist = _read_path(location.path, options or ReaderOptions())
    # Metadata is written before its release is tagged, so it names the previous version.
    [source] = wordlist.inputs
    return replace(wordlist, inputs=(replace(source, version=location.version or source.version),))


def _read_path(path: Path, options: ReaderOptions) -> Wordlist:
    if not path.is_dir() and path.suffix.lower() != ".json":
        return read_plain_wordlist(path, options)
    try:
        return read_cldf_wordlist(path, options)
    except MissingMetadataError:
        forms_path = get_cldf_directory(path) / CLDF_FORMS_FILE
        if not forms_path.is_file():
            raise
        return read_plain_wordlist(forms_path, options)
