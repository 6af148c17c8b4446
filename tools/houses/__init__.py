"""Plans, labels and renders furnished houses as scenes."""
