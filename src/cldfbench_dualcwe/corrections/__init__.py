"""The three-way merge of an edited wordlist into a run, and the history that it needs."""
