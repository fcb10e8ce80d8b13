"""The digest: what happened while the user was away."""
