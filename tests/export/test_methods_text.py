"""The methods paragraph matches the analysis, and BibTeX parsers read its references."""

import re
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import bibtexparser
import markdown
import pytest
import simplepybtex.database
from pylatexenc.latex2text import LatexNodes2Text
from support.files import read_rows
from support.paths import FIXTURES, GERMANIC, ROOT

from cldfbench_dualcwe import Selection, add, borrowings, cognates, get_recipe, load_run, train
from cldfbench_dualcwe.config.recipe import RECIPES
from cldfbench_dualcwe.export.methods_text import (
    build_bibtex,
    build_methods_paragraph,
    write_methods,
)
from cldfbench_dualcwe.export.references import REFERENCES
from cldfbench_dualcwe.methods.descriptions import describe_method
from cldfbench_dualcwe.phylo.search_record import TreeSearch
from cldfbench_dualcwe.pipeline.updates import preview_update
from cldfbench_dualcwe.wordlist.model import InputDataset

MARKUP_CITATION = (
    'Ünal & Co } {{ 100% $x_1$ #1 \\input{a}\n@misc{evil, title = "x"} <b>*bold*</b> [a](b)'
)


def describe_recipe(recipe):
    return describe_method(recipe, recipe.choose_initial_weights(from_scratch=False))


def format_recipe_text(recipe):
    description = describe_recipe(recipe)
    return " ".join([*description.sentences, *description.departures])


def parse_bibtex_entries(text):
    return simplepybtex.database.parse_string(text, "bibtex").entries


def build_msa_paragraph(run, **provenance_changes):
    """Build the paragraph as if `run` had used the untrained recipe msa."""
    method = replace(run.method, recipe=RECIPES["msa"])
    provenance = replace(run.provenance, losses=[], **provenance_changes)
    return build_methods_paragraph(
        replace(run, recipe=method.recipe, method=method, provenance=provenance)
    )


def test_recipes_cite_known_references():
    recipe_files = (ROOT / "etc" / "recipes").rglob("*.toml")
    for recipe in [*RECIPES.values(), *map(get_recipe, recipe_files)]:
        keys = re.findall(r"\[@?(\w+)\]", format_recipe_text(recipe))
        assert keys, recipe.name
        assert set(keys) <= set(REFERENCES), recipe.name


def test_recipes_have_distinct_descriptions():
    descriptions = {" ".join(describe_recipe(recipe).sentences) for recipe in RECIPES.values()}
    assert len(descriptions) == len(RECIPES)


@pytest.mark.parametrize(
    "base, changes, expected_phrases, forbidden_pattern",
    [
        ("default", {}, "beforehand|20 steps|above chance|of its own", "epoch"),
        ("default", {"family_likeness": False}, "BIONJ", "compared again"),
        ("default", {"rarity": 0}, "compared again", "widespread"),
        ("default", {"width": 32}, "width 32|data alone|4 rounds of 150", "beforehand"),
        ("default", {"adapt_steps": 0}, "used as it was", "adapted"),
        ("paper", {}, "15 epochs|0.2, on languages|SD 0.02", "above chance|settings of|cognates"),
        ("paper", {"epochs": 4}, "4 epochs|settings of training differ", "15"),
        ("paper", {"sounds": "asjp"}, "ASJP sound classes instead of", "Rubehn"),
        ("paper", {"language_loss": 0}, "no language-level loss", "on languages"),
        ("phmm", {"hmm_steps": 7}, "for 7 steps|pHMM baseline|BIONJ", "aligned|transformer"),
        ("msa", {"hmm_steps": 0}, "not trained|aligned|MSA baseline", "BIONJ|learns"),
        ("ldn", {"bagging": True}, "edit distance|LDN baseline|resampled", "transformer"),
    ],
)
def test_description_follows_recipe(base, changes, expected_phrases, forbidden_pattern):
    text = format_recipe_text(replace(RECIPES[base], **changes))
    for phrase in expected_phrases.split("|"):
        assert phrase in text
    assert not re.search(forbidden_pattern, text)


@pytest.mark.parametrize("base", ["default", "ldn"], ids=["clustered", "single_tree"])
@pytest.mark.parametrize(
    "bagging, expected_input",
    [
        (True, "the mean number of branches between tips in 100 replicate trees"),
        (False, "the distances"),
    ],
    ids=["bagging", "no_bagging"],
)
def test_methods_file_names_bionj_input(run, tmp_path, base, bagging, expected_input):
    recipe = replace(RECIPES[base], bagging=bagging)
    write_methods(replace(run, recipe=recipe, method=replace(run.method, recipe=recipe)), tmp_path)
    text = (tmp_path / "methods.md").read_text("utf-8")
    assert f"BIONJ (Gascuel 1997) on {expected_input}" in text
    assert "distance matrices" not in text


def test_default_paragraph_omits_unused_steps(run):
    text = build_methods_paragraph(run)
    assert "2,880 words for 120 concepts in 24 languages" in text
    assert "left 3 groups" in text
    assert not re.search("@|changed to|added|loan|Cognate sets|seeds|UPGMA|outgroup", text)


def test_bibtex_matches_citations(run):
    citations = re.findall(r"\((\w+)(?: et al\.)? (\d{4})\)", build_methods_paragraph(run))
    expected_keys = {*map("".join, citations), "dualcwe", "data-toy"}
    assert set(parse_bibtex_entries(build_bibtex(run))) == expected_keys


def test_paragraph_names_outgroup(run):
    rerooted_run = preview_update(run, outgroup=["A0"])
    assert "Tria2017" not in build_bibtex(rerooted_run)
    assert "on the outgroup (Lect A0)." in build_methods_paragraph(rerooted_run)


def test_paragraph_flags_non_monophyletic_outgroup(run):
    text = build_methods_paragraph(preview_update(run, outgroup=["A0", "B0"]))
    assert "on the outgroup (Lect A0, Lect B0), as nearly as it forms a clade." in text


def test_paragraph_follows_provenance(tmp_path):
    recipe_file = tmp_path / "custom.toml"
    recipe_file.write_text('base = "ldn"\nsmoothing = 3')
    selection = Selection(exclude_languages=["Dutch"], top_concepts=90)
    base_run = train(
        GERMANIC,
        tmp_path / "base",
        recipe=recipe_file,
        seed=5,
        seeds=2,
        replicates=0,
        selection=selection,
    )
    text = build_methods_paragraph(base_run)
    assert '"ldn", changed to smoothing = 3, and seed 5' in text
    assert "support" not in text
    assert "2 consecutive seeds" in text
    assert "the 90 best attested concepts" in text

    run = add(base_run, GERMANIC, tmp_path / "extended")
    cognates(run, align=False)
    rows = read_rows(run.path / "lingpy" / "wordlist.tsv", "\t")[:3]
    header = ["ID", "FORM_ID", "COGID"]
    lines = ["\t".join(header), *("\t".join(row[name] for name in header) for row in rows)]
    corrections = tmp_path / "corrections.tsv"
    corrections.write_text("\n".join(lines), "utf-8")
    cognates(run, corrections=corrections, confirm=True, align=False)
    borrowings(run, tree=True)
    text = build_methods_paragraph(load_run(run.path))
    assert "placed on the existing tree" in text
    assert "seeds" not in text
    assert "judged by the authors for 3 words" in text
    assert "again without the likely" in text


def test_paragraph_cites_iqtree_search(run):
    text = build_msa_paragraph(run, tree_search=TreeSearch(version="2.0.7", model="GTR2+FO+G4"))
    assert "IQ-TREE 2.0.7 (Minh et al. 2020) under" in text
    assert "a random third" in text
    assert "Following Jäger (2026)" in text
    assert "kept its starting values" in text


def test_paragraph_describes_imported_trees(run):
    search = TreeSearch(tree_file_name="x.nwk")
    text = build_msa_paragraph(run, tree_search=search, is_tree_from_file=True)
    assert "further trees of that file" in text
    assert not re.search("Minh|third|twice", text)


def test_format_2_paragraph_omits_later_methods(tmp_path):
    shutil.unpack_archive(FIXTURES / "format-2.zip", tmp_path)
    text = build_methods_paragraph(load_run(tmp_path / "format-2"))
    assert "did not shape the tree" in text
    assert not re.search("twice|compared again", text)


def test_citation_markup_is_escaped(run, tmp_path):
    inputs = [
        InputDataset(dataset_id, "", MARKUP_CITATION, "{", "\\", MARKUP_CITATION)
        for dataset_id in ("a b,}", "a-b", "中")
    ]
    markup_run = replace(run, wordlist=replace(run.wordlist, inputs=inputs))
    write_methods(markup_run, tmp_path)

    library = bibtexparser.parse_string((tmp_path / "references.bib").read_text("utf-8"))
    expected_entry_count = build_bibtex(run).count("@") + 2
    assert not library.failed_blocks
    assert len({entry.key for entry in library.entries}) == expected_entry_count
    assert len(parse_bibtex_entries(build_bibtex(markup_run))) == expected_entry_count
    latex_citation = library.entries[-1]["howpublished"]
    assert not re.search(r"(?<!\\)[%$#&_]|\\input", latex_citation)
    assert LatexNodes2Text().latex_to_text(latex_citation).startswith("Ünal & Co")

    html = markdown.markdown((tmp_path / "methods.md").read_text("utf-8"))
    rendered_text = "".join(ElementTree.fromstring(f"<div>{html}</div>").itertext())
    assert " ".join(MARKUP_CITATION.split()) in rendered_text
