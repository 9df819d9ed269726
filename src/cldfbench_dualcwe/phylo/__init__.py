"""Phylogenetics on arrays: tree inference, rooting, dating, branch support and tree files."""
