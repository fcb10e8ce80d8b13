"""A module or package for each service that a phone channel can go through."""
