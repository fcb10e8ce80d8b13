"""What happened while the user was away."""
