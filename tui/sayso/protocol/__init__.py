"""What goes over the socket: commands with their results, the snapshot, and framing."""
