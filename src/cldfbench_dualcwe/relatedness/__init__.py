"""Which languages are related: the permutation test, clustering and identification."""
