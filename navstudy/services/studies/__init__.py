"""Studies: their design, their assignment of routes, and their life from draft to close."""
