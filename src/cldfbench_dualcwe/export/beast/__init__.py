"""BEAST 2 analyses that start from the dated tree."""
