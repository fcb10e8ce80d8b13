"""One module for each way out: the terminal, this machine's programs, and push services."""
