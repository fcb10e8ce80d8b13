"""What a `git commit` or `git push` in a shell line would do, for its card."""
