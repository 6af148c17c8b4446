"""Where 360° photos were taken: matching them, and solving bearings into a layout."""
