"""Dating of a tree in years, by a Bayesian relaxed clock on its branch lengths."""
