"""What comes in through the socket: hook calls and control connections."""
