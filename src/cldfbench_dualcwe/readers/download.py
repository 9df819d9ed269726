"""Download of remote datasets into the user's cache, once each."""

import hashlib
import http.client
import importlib.metadata
import json
import os
import re
import ssl
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

lazy import platformdirs

from ..errors import UserError
from ..util.progress import show_progress
from .files import ZIP_ERRORS, open_zip

GITHUB_URL = "https://github.com"
GITHUB_API_URL = "https://api.github.com"
ZENODO_API_URL = "https://zenodo.org/api"
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 1 << 16
MAX_CACHE_LABEL_LENGTH = 60
DEFAULT_BRANCH_REF = "HEAD"  # downloaded if a repository has no release
DOI_FILE = ".doi"  # stored next to the content of a Zenodo record
NETWORK_ERRORS = (
    urllib.error.URLError,
    http.client.HTTPException,
    ConnectionError,
    TimeoutError,
    ssl.SSLError,
    ValueError,
)


class DatasetLocation(NamedTuple):
    path: Path
    version: str = ""  # the tag or DOI that was downloaded


class _ZenodoRecord(NamedTuple):
    doi: str
    archive_urls: list[str]


class NotFoundError(UserError):
    """The server responded with status 404."""


class RateLimitError(UserError):
    """The server's rate limit for this client is exhausted."""


def get_cache_directory() -> Path:
    return Path(os.environ.get("DUALCWE_CACHE") or platformdirs.user_cache_dir("cldfbench_dualcwe"))


def ensure_cache_entry(key: str, populate: Callable[[Path], object]) -> Path:
    """Return the cache directory of `key`. On a miss, `populate` creates it atomically."""
    label = re.sub(r"[^\w.@-]+", "-", key)[-MAX_CACHE_LABEL_LENGTH:].strip(".-")
    entry = get_cache_directory() / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:10]}"
    if not entry.exists():
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=entry.parent) as staging_directory:
            content_directory = Path(staging_directory, "content")
            content_directory.mkdir()
            populate(content_directory)
            try:
                content_directory.rename(entry)
            except OSError:
                if not entry.exists():  # otherwise a concurrent process has created the entry
                    raise
    return entry


def download_file(url: str, path: Path) -> None:
    if not re.match("https?://", url):
        raise UserError(f"Cannot download {url}: it is not an HTTP or HTTPS URL.")
    # Zenodo rejects requests with the default User-Agent.
    user_agent = f"cldfbench_dualcwe/{importlib.metadata.version('cldfbench_dualcwe')}"
    with path.open("wb") as file:
        try:
            request = urllib.request.Request(url, headers={"User-Agent": user_agent})
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                # A login page would otherwise be cached as the data.
                if response.headers.get_content_type() == "text/html":
                    raise UserError(f"{url} returned an HTML page, not data.")
                with show_progress(
                    None, f"Downloading {url}", total=response.length, unit="B", unit_scale=True
                ) as progress_bar:
                    while chunk := response.read(CHUNK_BYTES):
                        progress_bar.update(file.write(chunk))
                if response.length:
                    raise ConnectionError(f"the response is truncated by {response.length} bytes")
        except urllib.error.HTTPError as error:
            raise _convert_http_error(url, error) from error
        except NETWORK_ERRORS as error:
            raise UserError(
                f"Cannot download {url} ({getattr(error, 'reason', error)}). If you are offline, "
                "pass the path of a local copy instead, such as path/to/lexibank-analysed."
            ) from error


def _convert_http_error(url: str, error: urllib.error.HTTPError) -> UserError:
    message = f"Cannot download {url}: {error.code} {error.reason}."
    # GitHub reports its rate limit with status 403 as well as 429.
    has_limit_header = (
        error.headers["X-RateLimit-Remaining"] == "0" or "Retry-After" in error.headers
    )
    if error.code == HTTPStatus.TOO_MANY_REQUESTS or (
        error.code == HTTPStatus.FORBIDDEN and has_limit_header
    ):
        return RateLimitError(f"{message} The server's rate limit is reached, so try again later.")
    return NotFoundError(message) if error.code == HTTPStatus.NOT_FOUND else UserError(message)


def _fetch_json[T](url: str, extract: Callable[[Any], T]) -> T:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "response.json")
        download_file(url, path)
        return _parse_json_response(path, url, extract)


def _parse_json_response[T](path: Path, url: str, extract: Callable[[Any], T]) -> T:
    """Apply `extract` to the JSON in `path`. Any failure becomes a `UserError` that names `url`."""
    try:
        return extract(json.loads(path.read_bytes()))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise UserError(f"{url} did not return the expected JSON.") from error


def _download_archive(url: str, directory: Path) -> None:
    """Download a ZIP archive, and extract it into `directory`."""
    archive_path = directory.parent / "archive.zip"
    download_file(url, archive_path)
    try:
        with open_zip(archive_path) as archive:
            archive.extractall(directory)  # sanitizes member paths, so none leaves `directory`
    except ZIP_ERRORS as error:
        raise UserError(f"{url} is not a ZIP archive that can be extracted: {error}.") from error


def _find_content_root(directory: Path) -> Path:
    """Return the only top-level entry of an extracted archive, or else `directory`."""
    entries = [entry for entry in directory.iterdir() if entry.name != DOI_FILE]
    return entries[0] if len(entries) == 1 else directory


def download_github_release(repository: str, tag: str | None) -> DatasetLocation:
    """Download a tag of OWNER/NAME. If `tag` is None, pin the latest at the first download."""
    if tag is None:
        tag_entry = ensure_cache_entry(
            f"{repository}@newest",
            lambda entry: (entry / "tag").write_text(_fetch_latest_tag(repository), "utf-8"),
        )
        tag = (tag_entry / "tag").read_text("utf-8")
    url = f"{GITHUB_URL}/{repository}/archive/{urllib.parse.quote(tag)}.zip"
    directory = ensure_cache_entry(
        f"{repository}@{tag}", lambda entry: _download_archive(url, entry)
    )
    version = "" if tag == DEFAULT_BRANCH_REF else tag
    return DatasetLocation(path=_find_content_root(directory), version=version)


def _fetch_latest_tag(repository: str) -> str:
    """Return the tag with the highest version number, or DEFAULT_BRANCH_REF if there is none."""
    url = f"{GITHUB_API_URL}/repos/{repository}/tags?per_page=100"
    try:
        tags = _fetch_json(url, lambda response: [str(tag["name"]) for tag in response])
    except RateLimitError as error:
        raise UserError(
            f"{error} Or name a release, as in {repository}@TAG, which avoids the limit. "
            f"The tags are listed at {GITHUB_URL}/{repository}/tags."
        ) from error
    return max(
        (tag for tag in tags if re.fullmatch(r"v?\d+(\.\d+)*", tag)),
        key=lambda tag: [int(number) for number in re.findall(r"\d+", tag)],
        default=DEFAULT_BRANCH_REF,
    )


def download_zenodo_record(record_id: str) -> DatasetLocation:
    """Download a record's ZIP archive. A concept DOI resolves to the latest version's own DOI."""
    requested_doi = f"10.5281/zenodo.{record_id}"

    def parse_record(response: Any) -> _ZenodoRecord:
        archives = [file for file in response["files"] if file["key"].endswith(".zip")]
        return _ZenodoRecord(
            doi=str(response.get("doi") or requested_doi),
            archive_urls=[str(file["links"]["self"]) for file in archives],
        )

    def populate_entry(directory: Path) -> None:
        record = _fetch_json(f"{ZENODO_API_URL}/records/{record_id}", parse_record)
        if len(record.archive_urls) != 1:
            raise UserError(
                f"Zenodo record {record_id} has {len(record.archive_urls)} ZIP archives, not one. "
                "Download the dataset and pass its path."
            )
        _download_archive(record.archive_urls[0], directory)
        (directory / DOI_FILE).write_text(record.doi, "utf-8")

    directory = ensure_cache_entry(f"zenodo.{record_id}", populate_entry)
    doi_path = directory / DOI_FILE
    doi = doi_path.read_text("utf-8") if doi_path.is_file() else requested_doi
    return DatasetLocation(path=_find_content_root(directory), version=doi)


def download_url(url: str) -> Path:
    """Download and extract a ZIP archive, or download CLDF metadata with its tables, or a file."""
    file_name = re.sub(r"[^\w.-]", "_", PurePosixPath(urllib.parse.urlsplit(url).path).name)
    file_name = file_name.strip(".") or "download"
    if file_name.endswith(".zip"):
        directory = ensure_cache_entry(url, lambda entry: _download_archive(url, entry))
        return _find_content_root(directory)

    def populate_entry(directory: Path) -> None:
        download_file(url, directory / file_name)
        if file_name.endswith(".json"):
            _download_tables(url, directory / file_name)

    return ensure_cache_entry(url, populate_entry) / file_name


def _download_tables(metadata_url: str, metadata_path: Path) -> None:
    """Download each table that the metadata lists, or its ZIP archive, next to the metadata."""
    directory = metadata_path.parent.resolve()
    relative_urls = _parse_json_response(
        metadata_path,
        metadata_url,
        lambda metadata: [str(table["url"]) for table in metadata["tables"]],
    )
    for relative_url in relative_urls:
        path = (directory / relative_url).resolve()
        if directory not in path.parents or ":" in relative_url:
            raise UserError(
                f"{metadata_url} names a table outside its directory: {relative_url!r}."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        table_url = urllib.parse.urljoin(metadata_url, urllib.parse.quote(relative_url))
        try:
            download_file(table_url, path)
        except NotFoundError:
            path.unlink()
            download_file(table_url + ".zip", path.with_name(path.name + ".zip"))
