"""Prediction of the word that a language should have in a cognate set."""
