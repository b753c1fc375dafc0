"""Detection sets composed from the recordings of a classification dataset (Cannici 3.5.1)."""
