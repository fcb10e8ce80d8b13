"""The card: the modal that shows one request and takes its answer."""
