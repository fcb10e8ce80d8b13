"""One module for each alert method. `terminal` has the three that are bytes written to a terminal."""
