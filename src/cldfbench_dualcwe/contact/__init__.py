"""Detection of loans, and of similarity that is due to contact."""
