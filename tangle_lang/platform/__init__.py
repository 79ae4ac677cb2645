"""The user's `tangle` command and the model router. No other code reaches outside the machine."""
