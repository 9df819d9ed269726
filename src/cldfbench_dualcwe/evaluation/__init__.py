"""Scoring of trees, distances, stability rankings and cognate sets against references."""
