"""The screens, apart from the card and the settings, and the classes that all screens build on."""
