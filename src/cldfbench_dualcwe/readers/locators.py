"""Resolution of a dataset locator (a path, name, URL or DOI) or a catalog name to a local path."""

import importlib.metadata
import importlib.util
import re
import urllib.parse
from pathlib import Path

from cldfcatalog import Config

from ..errors import UserError
from . import download
from .download import DatasetLocation
from .repositories import get_repository
from .spreadsheets import find_workbook

DATASET_ENTRY_POINTS = ("cldfbench.dataset", "lexibank.dataset")
ZENODO_LOCATOR = re.compile(
    r"(?:(?:doi:|https?://(?:dx\.)?doi\.org/|https?://(?:www\.)?zenodo\.org/doi/)?"
    r"10\.5281/zenodo\.|(?:https?://)?(?:www\.)?zenodo\.org/records?/)"
    r"(?P<record_id>\d+)/?(?:[?#].*)?",
    re.IGNORECASE,
)
GITHUB_LOCATOR = re.compile(
    r"https?://(?:www\.)?github\.com/(?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/(?:releases/tag|commit)/(?P<tag>[^?]+?)"
    r"|/archive/(?:refs/(?:tags|heads)/)?(?P<archive>[^?]+)\.zip"
    r"|/(?:tree|blob)/(?P<ref_and_path>[^?]+?)"
    r"|/releases(?:/latest)?|/tags)?/?(?:\?.*)?"
)
NAME_LOCATOR = re.compile(r"(?:(?P<owner>\w[\w-]*)/)?(?P<name>\w[\w-]*)(?:@(?P<tag>[\w.-]+))?")
EXAMPLE_LOCATOR = "example"
MAX_REF_PARTS = 3  # as in the branch name "user/topic/fix"


def resolve_locator(locator: str | Path) -> DatasetLocation:
    """Resolve a locator to a file or directory, preferring a local dataset to a download."""
    text = str(locator).strip()
    if not text:
        raise UserError("The dataset name is empty.")
    if match := ZENODO_LOCATOR.fullmatch(text):
        return download.download_zenodo_record(match["record_id"])
    if re.match("https?://", text):
        return _resolve_url(text.partition("#")[0])
    path = Path(locator).expanduser()
    if path.exists() or find_workbook(path):
        # A .py file is a cldfbench module, which lies in the dataset's directory.
        return DatasetLocation(path.parent if path.suffix == ".py" else path)
    match = NAME_LOCATOR.fullmatch(text)
    if not match or isinstance(locator, Path) or _is_mistyped_path(match):
        raise UserError(f"There is no file or directory {text}.")
    return _resolve_name(match)


def _resolve_url(url: str) -> DatasetLocation:
    if not (match := GITHUB_LOCATOR.fullmatch(url)):
        return DatasetLocation(download.download_url(url))
    if ref_and_path := match["ref_and_path"]:
        return _resolve_github_path(match["repository"], urllib.parse.unquote(ref_and_path))
    tag = urllib.parse.unquote(match["tag"] or match["archive"] or "")
    return download.download_github_release(match["repository"], tag or None)


def _resolve_github_path(repository: str, ref_and_path: str) -> DatasetLocation:
    """Resolve REF/PATH. A branch name may have slashes, so each prefix is tried as the ref."""
    parts = ref_and_path.split("/")
    for ref_length in range(1, min(len(parts), MAX_REF_PARTS) + 1):
        ref = "/".join(parts[:ref_length])
        try:
            location = download.download_github_release(repository, ref)
        except download.NotFoundError:
            continue
        path = location.path.joinpath(*parts[ref_length:])
        if not (path.resolve().is_relative_to(location.path.resolve()) and path.exists()):
            raise UserError(f"{repository}@{ref} has no path {'/'.join(parts[ref_length:])}.")
        return location._replace(path=path)
    raise UserError(f"The GitHub repository {repository} has no branch or tag {parts[0]}.")


def _is_mistyped_path(match: re.Match[str]) -> bool:
    """Test whether the OWNER of OWNER/NAME is a local directory rather than a GitHub account."""
    return bool(match["owner"]) and not match["tag"] and Path(match["owner"]).is_dir()


def _resolve_name(match: re.Match[str]) -> DatasetLocation:
    """Resolve [OWNER/]NAME[@TAG] to the example, an installed dataset or a GitHub release."""
    text = match.string
    name = match["name"]
    if text == EXAMPLE_LOCATOR:
        return DatasetLocation(_find_example_wordlist())
    if text == name and (directory := _find_installed_dataset(name)):
        return DatasetLocation(directory)
    repository = f"{match['owner']}/{name}" if match["owner"] else get_repository(name)
    try:
        return download.download_github_release(repository, match["tag"])
    except download.NotFoundError as error:
        raise UserError(
            f"{text} is not a file, a directory, an installed dataset or a Lexibank release: it is "
            f"not at {download.GITHUB_URL}/{repository}. If it has another owner, write OWNER/NAME."
        ) from error
    except UserError as error:
        raise UserError(f"There is no local file or directory {text}. {error}") from error


def _find_example_wordlist() -> Path:
    """Find the wordlist of seven Germanic languages that is distributed with EDICTOR."""
    spec = importlib.util.find_spec("edictor")
    if not spec or not spec.origin:
        raise UserError("The example wordlist is part of EDICTOR. Run: pip install edictor")
    return Path(spec.origin).parent / "app" / "data" / "Germanic.tsv"


def _find_installed_dataset(name: str) -> Path | None:
    """Find a dataset's directory without importing its module, since many fail to import."""
    for group in DATASET_ENTRY_POINTS:
        for entry_point in importlib.metadata.entry_points(group=group):
            if entry_point.name.replace("_", "-") == name.replace("_", "-"):
                spec = importlib.util.find_spec(entry_point.module.partition(".")[0])
                if spec and spec.origin and (Path(spec.origin).parent / "cldf").is_dir():
                    return Path(spec.origin).parent
    return None


def find_catalog(name: str, path: str | Path | None) -> Path | None:
    """Return `path` or, if it is None, the path of the catalog `name` in cldfbench's config."""
    if path is not None:
        catalog_path = Path(path).expanduser()
    else:
        try:
            catalog_path = Config.from_file().get_clone(name)
        except KeyError, OSError:
            return None
    if not catalog_path.exists():
        origin = f" (named in {Config.fname()})" if path is None else ""
        raise UserError(f"There is no file or directory {catalog_path}{origin}.")
    return catalog_path
