"""A detector, a speaker and a listener behind any OpenAI-compatible chat endpoint."""
