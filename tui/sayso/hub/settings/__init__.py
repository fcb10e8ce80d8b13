"""The config and the rules, as the hub follows them."""
