"""The public functions: one thin module per command. No module here imports another."""
