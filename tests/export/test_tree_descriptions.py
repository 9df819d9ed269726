"""Tree descriptions in a listing, and as standalone captions."""

from cldfbench_dualcwe.export.tree_descriptions import describe_trees
from cldfbench_dualcwe.export.tree_view import create_tree_view
from cldfbench_dualcwe.pipeline.updates import preview_update


def test_only_listing_refers_to_main_tree(run):
    rerooted_run = preview_update(run, outgroup=["A0"])
    descriptions = describe_trees(rerooted_run)
    assert descriptions["mad"].startswith("The same tree, rooted by minimal ancestor deviation")
    assert descriptions["ultrametric"].startswith("The same tree by penalised likelihood")
    mad_caption = create_tree_view(rerooted_run, "mad").caption
    ultrametric_caption = create_tree_view(rerooted_run, "ultrametric").caption
    assert mad_caption.startswith("Rooted by minimal ancestor deviation")
    assert ultrametric_caption.startswith("Rooted on the outgroup, and made ultrametric")
