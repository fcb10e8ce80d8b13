"""The screens that list phone channels and add one."""
