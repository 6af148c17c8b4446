"""The network: an aligner that explains an instruction by its route, and a judge that reads the explanation."""
