import shutil

from simulation import write_cldf
from support.files import list_wordlist_entries

from cldfbench_dualcwe.encoder.pretrained import PRETRAINED_DIRECTORY
from cldfbench_dualcwe.readers.datasets import read_dataset
from cldfbench_dualcwe.readers.repositories import get_repository


def test_local_cldf_locators(dataset, simulation, tmp_path):
    zipped = write_cldf(simulation.rows, tmp_path / "toy", zipped=["FormTable"])
    assert (zipped / "cldf" / "forms.csv.zip").exists()
    expected = sorted(
        (row.language, f"gloss {row.concept}", row.segments) for row in simulation.rows
    )
    for locator in [dataset, dataset / "cldf", dataset / "cldf/Wordlist-metadata.json", zipped]:
        assert list_wordlist_entries(read_dataset(str(locator))) == expected


def test_installed_dataset_lookup_avoids_import(dataset, tmp_path, monkeypatch):
    shutil.copytree(dataset / "cldf", tmp_path / "cldf")
    (tmp_path / "lexibank_my_toy.py").write_text("raise ImportError")
    dist_info = tmp_path / "lexibank_my_toy-1.dist-info"
    dist_info.mkdir()
    (dist_info / "METADATA").write_text("Name: lexibank_my_toy\nVersion: 1\n")
    (dist_info / "entry_points.txt").write_text(
        "[lexibank.dataset]\nmy_toy = lexibank_my_toy:Dataset\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert len(read_dataset("my-toy").languages) == 24


def test_repositories_match_pretrained_sources():
    paragraphs = (PRETRAINED_DIRECTORY / "SOURCES.md").read_text("utf-8").split("\n\n")
    names = paragraphs[4].rstrip(".").replace(",", " ").split()
    assert "SequenceComparison/dunnielex" in names
    repositories = [get_repository(name.split("/")[-1]) for name in names]
    assert names == [repository.removeprefix("lexibank/") for repository in repositories]
