"""Reading shell commands, labelling risks and matching rules. No I/O."""
