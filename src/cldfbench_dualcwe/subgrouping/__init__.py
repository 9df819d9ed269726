"""Shared innovations as evidence for and against the clades of a tree."""
