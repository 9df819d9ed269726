"""Pairwise and multiple alignment, alignment sites and correspondence patterns."""
