"""The display name, definition and interpretation of each scalar metric."""

from typing import NamedTuple


class ScoreDescription(NamedTuple):
    name: str
    description: str
    interpretation: str


# By heading, then by the metric's key.
SCORE_GROUPS = {
    "The tree against {reference}": {
        "gqd": ScoreDescription(
            name="Quartet distance (GQD)",
            description="Of the quartets of languages that the reference resolves, the "
            "proportion that the tree does not resolve the same way.",
            interpretation="Lower is better: 0 is best, and chance gives 0.67.",
        ),
        "family_f1": ScoreDescription(
            name="Families found (F1)",
            description="How well one clade matches each family of 4 or more languages, on "
            "average.",
            interpretation="Higher is better: at 1, every family is one clade.",
        ),
        "family_gqd": ScoreDescription(
            name="GQD within families",
            description="The quartet distance inside each family of 10 or more languages, on "
            "average.",
            interpretation="Lower is better: at 0, all subgroups are found.",
        ),
        "family_gqd_reinferred": ScoreDescription(
            name="GQD of families alone",
            description="The same for a tree that is built from each family's own distances, as "
            "in the paper.",
            interpretation="Lower is better: 0 is best.",
        ),
    },
    "What the tree's scores rest on": {
        "tips": ScoreDescription(
            name="Languages scored",
            description="Those that the reference has, with one for each Glottocode.",
            interpretation="The more, the more the scores say.",
        ),
        "unscored": ScoreDescription(
            name="Languages not scored",
            description="The reference lacks them, or another language has their Glottocode.",
            interpretation="Fewer is better.",
        ),
        "quartets": ScoreDescription(
            name="Quartets compared",
            description="The sets of four languages that the reference resolves.",
            interpretation="The more, the more the GQD says.",
        ),
        "quartets_different": ScoreDescription(
            name="Quartets that differ",
            description="The tree resolves these another way.",
            interpretation="Fewer is better.",
        ),
        "quartets_unresolved": ScoreDescription(
            name="Quartets left open",
            description="The tree does not resolve these, and they count as errors.",
            interpretation="Fewer is better.",
        ),
    },
    "Distances and geography": {
        "geography_r": ScoreDescription(
            name="Correlation with geography",
            description="Spearman's r between distance on the globe and distance in words. "
            "Descent and contact both raise it.",
            interpretation="No value is best; above 0 is usual.",
        ),
        "mantel_p": ScoreDescription(
            name="Its p-value (Mantel test)",
            description="How often languages with permuted locations give a correlation as high.",
            interpretation="Under 0.05, chance is an unlikely cause.",
        ),
        "mantel_permutations": ScoreDescription(
            name="Shuffles in that test",
            description="How often the locations were permuted.",
            interpretation="More allow a smaller p-value.",
        ),
        "geography_languages": ScoreDescription(
            name="Languages with coordinates",
            description="The correlation rests on these.",
            interpretation="The more, the more it says.",
        ),
    },
    "Cognate sets against those of the input": {
        "bcubed_precision": ScoreDescription(
            name="Cognate precision",
            description="Of the words that the run puts with a word, the proportion that the input "
            "does too.",
            interpretation="Higher is better: at 1, no sets are wrongly joined.",
        ),
        "bcubed_recall": ScoreDescription(
            name="Cognate recall",
            description="Of the words that the input puts with a word, the proportion that the run "
            "does too.",
            interpretation="Higher is better: at 1, no set is wrongly split.",
        ),
        "bcubed_f": ScoreDescription(
            name="Cognate F-score (B-cubed)",
            description="The harmonic mean of precision and recall.",
            interpretation="Higher is better: at 1, the sets are the same.",
        ),
    },
}
SCORE_DESCRIPTIONS = {
    key: description for group in SCORE_GROUPS.values() for key, description in group.items()
}


def get_score_name(key: str) -> str:
    """Return a metric's display name. For a correlation with a ranking, that is its key."""
    return SCORE_DESCRIPTIONS[key].name if key in SCORE_DESCRIPTIONS else key
