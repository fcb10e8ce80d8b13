"""The client's end of the socket: one blocking call, or a view's lasting link."""
