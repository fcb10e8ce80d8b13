"""The phone process. It is a client of the hub like any view, and only taps and typed text answer."""
