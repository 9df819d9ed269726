"""Reconstruction of ancestral states on a rooted tree."""
