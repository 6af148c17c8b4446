"""PEX: how far an explanation supports the prediction that it explains, and training that raises it."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PRECISIONS = ("auto", "float32", "bfloat16")  # auto is bfloat16 on a GPU that has it, and float32 elsewhere
