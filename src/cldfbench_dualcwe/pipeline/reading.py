"""Reading a run's artifacts from its directory."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..run import Root, Run
from ..storage.codecs import WORDLIST_CODEC, Codec, decode_wordlist_segments
from ..storage.description import decode_description
from ..storage.locking import wait_for_replacement
from ..storage.manifest import read_manifest
from ..storage.migrations.dispatch import read_description, read_older_run
from ..storage.model_files import read_model_file
from ..util.parallel import get_thread_count
from .artifact_table import build_artifact_table

REQUIRED_ARTIFACTS = ("wordlist", "method", "segment_features", "distance_result")


def read_run(directory: Path, *, cached: Run | None = None, lookup_only: bool = False) -> Run:
    """Read the current state of a run, without taking the lock.

    Artifacts whose version is that of `cached` are taken from it. With `lookup_only`, only the
    `REQUIRED_ARTIFACTS` are read, and of the forms' strings only the segments.
    """
    while True:
        wait_for_replacement(directory)
        description = read_description(directory)
        if cached and description["fingerprint"] != cached.fingerprint:
            raise UserError(f"Another run has taken the place of {directory}. Load it again.")
        versions = read_manifest(directory).versions
        try:
            if not versions:
                # Storing a result upgrades the format, so an older run cannot have changed.
                return cached or read_older_run(directory, description)
            return _read_artifacts(
                directory, description, versions=versions, cached=cached, lookup_only=lookup_only
            )
        except UserError, FileNotFoundError:
            # Unless another command has just deleted a superseded file, the run is damaged.
            if read_manifest(directory).versions == versions:
                raise


def _read_artifacts(
    directory: Path,
    description: dict[str, Any],
    *,
    versions: Mapping[str, str],
    cached: Run | None,
    lookup_only: bool,
) -> Run:
    stored = decode_description(description)
    table = build_artifact_table(stored.recipe, stored.provenance)
    codecs: dict[str, Codec] = {name: item.codec for name, item in table.items() if item.codec}
    names: Collection[str] = [name for name in codecs if name in versions]
    if lookup_only:
        names = REQUIRED_ARTIFACTS
        codecs["wordlist"] = replace(WORDLIST_CODEC, decode=decode_wordlist_segments)

    def read_artifact(name: str) -> Any:
        if cached and cached.artifact_versions.get(name) == versions[name]:
            return table[name].get_value(cached)
        return codecs[name].decode(read_model_file(directory, versions[name]))

    # Hashing files and expanding the distance matrix release the interpreter lock.
    with ThreadPoolExecutor(get_thread_count()) as pool:
        values = dict(zip(names, pool.map(read_artifact, names)))
    run = Run(
        path=directory,
        root=Root(),
        artifact_versions=versions,
        **stored._asdict(),
        **{name: values.pop(name) for name in REQUIRED_ARTIFACTS},
    )
    for name, value in values.items():
        run = table[name].set_value(run, value)
    return run
