"""Pictures of the main screens with ten sessions. `make screenshots` draws them anew."""
