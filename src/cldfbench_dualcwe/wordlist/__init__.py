"""The immutable wordlist, its segments, annotations and selection. Reads no user file."""
