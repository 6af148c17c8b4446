"""PEX: how far an explanation supports the prediction that it explains, and training that raises it."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
