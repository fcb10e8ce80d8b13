"""The card: the screen that shows one request and takes its answer."""
