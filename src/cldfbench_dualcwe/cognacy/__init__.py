"""Cognate detection, and the characters and the tree that follow from cognate sets."""
