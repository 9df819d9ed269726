"""model/run.json: the format version, recipe and provenance, and a readable copy of the root."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from ..config.recipe import Recipe
from ..phylo.search_record import TreeSearch
from ..run import Provenance, Root, Run
from .model_files import write_model_file

FORMAT_VERSION = 4
DESCRIPTION_FILE = "model/run.json"
# The JSON keys that differ from their field names.
PROVENANCE_KEYS = {
    "seed_count": "seeds",
    "replicate_count": "replicates",
    "requested_replicate_count": "replicates_asked",
    "transcription_systems": "sound_systems",
    "has_upgma": "upgma",
}
ROOT_KEYS = {"support": "root_support"}


class RunDescription(NamedTuple):
    """The fields of `Run` that are stored in model/run.json."""

    recipe: Recipe
    provenance: Provenance
    fingerprint: str


def write_description(run: Run, directory: Path) -> None:
    description = {
        "format_version": FORMAT_VERSION,
        "fingerprint": run.fingerprint,
        "recipe": asdict(run.recipe),
        "inputs": [asdict(dataset) for dataset in run.wordlist.inputs],
        **{PROVENANCE_KEYS.get(key, key): value for key, value in asdict(run.provenance).items()},
        **{ROOT_KEYS.get(key, key): value for key, value in asdict(run.root).items()},
    }
    write_model_file(directory / DESCRIPTION_FILE, description)


def decode_description(stored: Mapping[str, Any]) -> RunDescription:
    values = _select_fields(stored, Provenance, PROVENANCE_KEYS)
    if search := values.get("tree_search"):
        values["tree_search"] = TreeSearch(**search)
    return RunDescription(
        recipe=Recipe(**stored["recipe"]),
        provenance=Provenance(**values),
        fingerprint=stored["fingerprint"],
    )


def decode_described_root(stored: Mapping[str, Any]) -> Root:
    return Root(**_select_fields(stored, Root, ROOT_KEYS))


def _select_fields(
    stored: Mapping[str, Any], record_type: type[Provenance | Root], keys: Mapping[str, str]
) -> dict[str, Any]:
    field_keys = {name: keys.get(name, name) for name in record_type.__dataclass_fields__}
    return {name: stored[key] for name, key in field_keys.items() if key in stored}
