from simulation import write_tsv
from support.files import edit_file, list_wordlist_entries

from cldfbench_dualcwe.readers.datasets import read_dataset


def test_reader_merges_spelling_variants(simulation, tmp_path):
    expected = read_dataset(write_tsv(simulation.rows, tmp_path / "clean.tsv"))
    variants = {("A0", 3): "a0", ("A0", 4): "A0.", ("A0", 5): "Ａ０"}
    rows = [
        row._replace(language=variants.get((row.language, row.concept), row.language))
        for row in simulation.rows
    ]
    path = write_tsv(rows, tmp_path / "w.tsv")
    edit_file(path, lambda text: text.replace("B1\tgloss ", "B1\tGloss  "))
    wordlist = read_dataset(path)
    assert list_wordlist_entries(wordlist) == list_wordlist_entries(expected)
    assert len(wordlist.omissions) == 123


def test_reader_keeps_contrastive_case(tmp_path):
    lines = [
        f"{language},{concept},a\n" for language in ("Ka", "ka", "Bo") for concept in ("may", "May")
    ]
    (tmp_path / "w.csv").write_text("Language,Gloss,Segments\n" + "".join(lines))
    wordlist = read_dataset(tmp_path / "w.csv")
    assert len(wordlist.languages) == 3
    assert len(wordlist.concepts) == 2
    assert wordlist.omissions == ()
