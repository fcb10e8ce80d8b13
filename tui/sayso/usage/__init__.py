"""Tokens and quota: reading them from agents' files, summing them and storing them."""
