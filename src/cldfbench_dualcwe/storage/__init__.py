"""A run directory: its model files, manifest, locks, transactions and migrations."""
