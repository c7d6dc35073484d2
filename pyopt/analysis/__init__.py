"""Questions about IR that change nothing: aliasing, bounds, contractions."""
