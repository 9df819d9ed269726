"""Readers for the run formats of earlier releases."""
