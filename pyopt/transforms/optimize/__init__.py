"""The steps of -optimize that choose for themselves, from the model in target/tile_sizes.py. They work on memrefs."""
