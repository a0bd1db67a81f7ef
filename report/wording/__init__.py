"""This package shows words and numbers as a reader of one language expects them."""
