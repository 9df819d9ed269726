"""The public recipe, and one frozen parameter dataclass for each stage."""
