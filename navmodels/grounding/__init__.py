"""How strongly each landmark shows at a viewpoint, by CLIP where there are pixels and by labels elsewhere."""
