"""report.html: an interactive view of a run, in one file that needs no network."""
