"""Training YOLE and fcYOLE (Cannici 3.4)."""
