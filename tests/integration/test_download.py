"""Downloads, against a local mock of GitHub, Zenodo and Concepticon."""

import importlib.util
import io
import json
import shutil
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple

import pytest
from support.paths import GERMANIC

from cldfbench_dualcwe import UserError
from cldfbench_dualcwe.readers import download, lists
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.readers.locators import resolve_locator


class ErrorResponse(NamedTuple):
    status: int
    header_name: str
    header_value: str


class MockServer(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # response bodies by path
        self.error_responses = {}  # by path
        self.missing_byte_count = 0  # added to Content-Length, to simulate truncation
        self.requested_paths = []
        self.user_agents = set()


class MockHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        self.server.user_agents.add(self.headers["User-Agent"])
        if response := self.server.error_responses.get(self.path):
            self.send_response(response.status)
            self.send_header(response.header_name, response.header_value)
            return self.end_headers()
        body = self.server.files.get(self.path)
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", len(body) + self.server.missing_byte_count)
        self.send_header("Content-Type", "text/html" if b"<html>" in body else "text/plain")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def patch_service_urls(url, monkeypatch):
    for name in ("GITHUB_URL", "GITHUB_API_URL", "ZENODO_API_URL"):
        monkeypatch.setattr(download, name, url)
    monkeypatch.setattr(lists, "CONCEPTICON_DATA_URL", url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def create_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def server(dataset, tmp_path, monkeypatch):
    server = MockServer()
    cldf_files = {f"/cldf/{path.name}": path.read_bytes() for path in (dataset / "cldf").iterdir()}
    archive = create_zip({f"toy-1{path}": data for path, data in cldf_files.items()})
    zenodo_record = {
        "doi": "10.5281/zenodo.124",  # 123 is the concept DOI, which covers all versions
        "files": [{"key": "toy.zip", "links": {"self": f"{server.url}/toy.zip"}}],
    }
    server.files = cldf_files | {
        "/repos/lexibank/toy/tags?per_page=100": b'[{"name": "v1.9"}, {"name": "v1.10"}]',
        "/lexibank/toy/archive/v1.10.zip": archive,
        "/lexibank/toy/archive/v1.9.zip": archive,
        "/repos/SequenceComparison/dunnielex/tags?per_page=100": b'[{"name": "v1.1"}]',
        "/SequenceComparison/dunnielex/archive/v1.1.zip": archive,
        "/repos/me/toy/tags?per_page=100": b"[]",
        "/me/toy/archive/HEAD.zip": archive,
        "/me/toy/archive/v3.zip": archive,
        "/toy.zip": archive,
        "/records/123": json.dumps(zenodo_record).encode(),
    }
    patch_service_urls(server.url, monkeypatch)
    monkeypatch.setenv("DUALCWE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    "locator, last_path_suffix, version",
    [
        ("toy", "v1.10.zip", "v1.10"),
        ("toy@v1.9", "v1.9.zip", "v1.9"),
        ("dunnielex", "/SequenceComparison/dunnielex/archive/v1.1.zip", "v1.1"),
        ("me/toy", "/me/toy/archive/HEAD.zip", ""),
        ("me/toy@v3", "/me/toy/archive/v3.zip", "v3"),
        ("https://github.com/lexibank/toy/tree/v1.9", "v1.9.zip", "v1.9"),
        ("https://github.com/lexibank/toy/archive/refs/tags/v1.9.zip", "v1.9.zip", "v1.9"),
        ("https://github.com/lexibank/toy/releases/latest", "v1.10.zip", "v1.10"),
        ("https://github.com/lexibank/toy?tab=readme-ov-file#readme", "v1.10.zip", "v1.10"),
        ("https://github.com/lexibank/toy/tree/v1.9/cldf", "v1.9.zip", "v1.9"),
        ("https://github.com/me/toy/blob/v3/cldf/Wordlist-metadata.json", "v3.zip", "v3"),
        ("https://zenodo.org/record/123#.YxA", "toy.zip", "10.5281/zenodo.124"),
        ("https://zenodo.org/records/123?preview=1", "toy.zip", "10.5281/zenodo.124"),
        ("10.5281/zenodo.123", "toy.zip", "10.5281/zenodo.124"),
        ("https://doi.org/10.5281/zenodo.123", "toy.zip", "10.5281/zenodo.124"),
        ("{url}/toy.zip", "toy.zip", ""),
        ("{url}/cldf/Wordlist-metadata.json", "parameters.csv", ""),
    ],
)
def test_download_caching(server, dataset, locator, last_path_suffix, version):
    locator = locator.format(url=server.url)
    assert len(read_dataset(locator).languages) == 24
    assert server.requested_paths[-1].endswith(last_path_suffix)
    assert [agent.partition("/")[0] for agent in server.user_agents] == ["cldfbench_dualcwe"]
    server.requested_paths.clear()
    cached = read_dataset(locator)
    assert len(cached.languages) == 24
    assert not server.requested_paths
    assert cached.inputs[0].version == (version or read_dataset(dataset).inputs[0].version)


def test_github_path_below_branch(server):
    server.files["/me/toy/archive/fix/tones.zip"] = server.files["/toy.zip"]
    assert resolve_locator("https://github.com/me/toy/tree/fix/tones/cldf").path.name == "cldf"
    for path, message in [("v3/raw", "no path raw"), ("v3/..", "no path"), ("v4", "no branch")]:
        with pytest.raises(UserError, match=message):
            resolve_locator(f"https://github.com/me/toy/tree/{path}")


def test_downloaded_tag_overrides_metadata_version(server, cldf_directory, run_cli, tmp_path):
    path = cldf_directory / "Wordlist-metadata.json"
    origin = {"dc:title": "Repository", "dc:created": "v1.8-6-gabcdef0"}
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"prov:wasDerivedFrom": [origin]}))
    assert read_dataset(cldf_directory).inputs[0].version == origin["dc:created"]
    archive_path = Path(shutil.make_archive(tmp_path / "release", "zip", tmp_path, "toy"))
    server.files["/lexibank/toy/archive/v1.9.zip"] = archive_path.read_bytes()
    result = run_cli("train", "toy@v1.9", "--recipe", "ldn", "--output", "run")
    assert "Data: toy v1.9\n" in result.stdout
    assert ",v1.9," in Path("run/cldf/inputs.csv").read_text()


def test_mistyped_path_sends_no_request(server, tmp_path):
    (tmp_path / "me").mkdir()
    for locator in ("me/toy", "other/toy.tsv", "./other/toy", Path("other/toy")):
        with pytest.raises(UserError, match="no file or directory"):
            read_dataset(locator)
    assert not server.requested_paths


@pytest.mark.parametrize(
    "response, is_rate_limit",
    [
        (ErrorResponse(403, "x-ratelimit-remaining", "0"), True),
        (ErrorResponse(403, "retry-after", "60"), True),
        (ErrorResponse(429, "x-ratelimit-remaining", "5"), True),
        (ErrorResponse(403, "x-ratelimit-remaining", "5"), False),
    ],
)
def test_explicit_tag_avoids_rate_limit(server, response, is_rate_limit):
    server.error_responses["/repos/lexibank/toy/tags?per_page=100"] = response
    with pytest.raises(UserError, match=str(response.status)) as error:
        read_dataset("toy")
    assert ("lexibank/toy@TAG" in str(error.value)) == is_rate_limit
    assert read_dataset("lexibank/toy@v1.9").languages


def test_example_locator_sends_no_request(server, tmp_path, monkeypatch):
    assert resolve_locator("example").path == GERMANIC
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="pip install edictor"):
        resolve_locator("example")
    (tmp_path / "example").mkdir()
    assert resolve_locator("example").path == Path("example")
    assert not server.requested_paths


def test_local_directory_precedence(server, dataset, monkeypatch):
    monkeypatch.chdir(dataset.parent)
    assert read_dataset("toy").languages
    assert not server.requested_paths


def test_unknown_dataset_name(server):
    with pytest.raises(UserError, match="is not a file, .* or a Lexibank release"):
        read_dataset("nothing")


def test_truncated_response_leaves_cache_empty(server, tmp_path):
    server.missing_byte_count = 10
    with pytest.raises(UserError, match="truncated by 10 bytes"):
        read_dataset("toy@v1.9")
    assert not list((tmp_path / "cache").iterdir())
    server.missing_byte_count = 0
    assert read_dataset("toy@v1.9").languages


@pytest.mark.parametrize(
    "path, locator",
    [
        ("/repos/lexibank/toy/tags?per_page=100", "toy"),
        ("/lexibank/toy/archive/v1.9.zip", "toy@v1.9"),
        ("/records/123", "10.5281/zenodo.123"),
        ("/cldf/Wordlist-metadata.json", "{url}/cldf/Wordlist-metadata.json"),
    ],
)
@pytest.mark.parametrize(
    "corrupt_body",
    [
        lambda body: b"<html>Log in",
        lambda body: b'{"message": 1}',
        lambda body: body[:30] + bytes(99) + body[129:],
    ],
)
def test_cache_rejects_invalid_response(server, path, locator, corrupt_body):
    locator = locator.format(url=server.url)
    valid_body = server.files[path]
    server.files[path] = corrupt_body(valid_body)
    with pytest.raises(UserError, match=server.url):
        read_dataset(locator)
    server.files[path] = valid_body
    assert len(read_dataset(locator).languages) == 24


def test_offline_error(server, monkeypatch):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        patch_service_urls(f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}", monkeypatch)
        with pytest.raises(UserError, match="offline.*local copy"):
            read_dataset("lexibank-analysed")


def test_download_prevents_path_traversal(server, tmp_path):
    server.files["/bad.json"] = b'{"tables": [{"url": "../../../escaped.csv"}]}'
    server.files["/bad.zip"] = create_zip({"../../../escaped.csv": "x"})
    for name in ("bad.json", "bad.zip"):
        with pytest.raises(UserError):
            read_dataset(f"{server.url}/{name}")
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


def test_concepticon_list_caching(server):
    server.files["/concepticondata/conceptlists/Me-2020-1.tsv"] = b"CONCEPTICON_ID\n5\n"
    first_path = lists.resolve_concept_list("Me-2020-1", None)
    second_path = lists.resolve_concept_list("Me-2020-1", None)
    assert first_path == second_path
    assert first_path.read_text().endswith("5\n")
    assert len(server.requested_paths) == 1
