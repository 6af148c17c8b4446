"""Instructions as text: their vocabulary, their phrases, and ways to write and to corrupt them. No torch."""
