"""Makes the default weights' training data from generated houses. Nothing here derives from Matterport3D."""
