"""What sessions have changed in their git repositories. All that runs git is here."""
