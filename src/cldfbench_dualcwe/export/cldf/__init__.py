"""The tables and the metadata of a run's CLDF Wordlist."""
