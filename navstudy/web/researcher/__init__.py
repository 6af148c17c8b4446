"""What signed-in researchers reach."""
