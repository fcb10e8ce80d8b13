"""Learning about sessions without hooks, from heartbeats, transcripts and processes."""
