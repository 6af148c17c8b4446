"""Task sets, and what models and researchers add to their tasks."""
