"""Measures what turnguard does for a real model, on small tasks whose outcomes a program can check."""
