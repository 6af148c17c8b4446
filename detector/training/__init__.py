"""Training from instructions and routes alone, with no labels."""
