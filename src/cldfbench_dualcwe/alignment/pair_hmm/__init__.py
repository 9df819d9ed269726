"""A pair hidden Markov model of words in ASJP sound classes (Durbin et al. 1998, chapter 4)."""
