"""Readers for CLDF, delimited tables, spreadsheets, ASJP lists and remote datasets."""
