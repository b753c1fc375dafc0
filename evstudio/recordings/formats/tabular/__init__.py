"""What all formats that are tables share: which column is which, and what their numbers mean."""
