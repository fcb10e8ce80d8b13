"""Sessions whose agents have died: telling which, and keeping them until they are resumed."""
