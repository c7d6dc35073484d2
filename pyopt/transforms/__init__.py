"""Passes that rewrite IR within its own level: tiling, fusion, vectorization, bufferization and clean-ups."""
