"""Makes the default speaker and listeners from generated houses."""
