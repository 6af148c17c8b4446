"""What the models share: route geometry, phrases, grounding, checkpoints and training."""
