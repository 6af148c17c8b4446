"""Paying participants, and keeping in step with the platforms that recruit them."""
