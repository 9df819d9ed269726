"""The files of the pretrained encoder."""

from cldfbench_dualcwe.encoder.pretrained import PRETRAINED_DIRECTORY


def test_pretrained_files_fit_size_limit():
    assert sum(path.stat().st_size for path in PRETRAINED_DIRECTORY.glob("*.*")) < 2_000_000


def test_pretrained_sources_state_license():
    assert "CC-BY-4.0" in (PRETRAINED_DIRECTORY / "SOURCES.md").read_text("utf-8")
