"""Starting an agent from the board."""

from sayso.ui.screens.new_agent.screen import NewAgentScreen

__all__ = ["NewAgentScreen"]
