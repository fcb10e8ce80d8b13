"""Drives the real Gemini CLI, against a scripted model that speaks Google's API."""

import json

from tests.agents.model import TITLE, ScriptedModel, _Handler
from tests.agents.relaunched import Relaunched
from tests.agents.steps import Say, Shell, Subagent, Tool

MODEL = "gemini-2.5-flash"


class GeminiModel(ScriptedModel):
    path = f"/v1beta/models/{MODEL}:streamGenerateContent"

    def __init__(self):
        super().__init__()
        self._server.RequestHandlerClass = _GeminiHandler

    def history(self, request):
        return request["contents"]

    def prompts(self, request):
        for message in request["contents"]:
            if message["role"] == "user":
                yield from (part["text"] for part in message["parts"] if "text" in part)

    def aside(self, request):
        return None if request.get("tools") else Say(TITLE)

    def opening(self, request):
        return None

    def events(self, parts):
        content = {"role": "model", "parts": [_part(part) for part in parts]}
        usage = {"promptTokenCount": 1200, "cachedContentTokenCount": 200, "candidatesTokenCount": 30}
        usage |= {"thoughtsTokenCount": 5, "totalTokenCount": 1235}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}

    def error(self, step):
        return {"error": {"code": step.status, "message": step.message}}


def _part(step):
    match step:
        case Say():
            return {"text": step.text}
        case Shell():
            step = Tool("run_shell_command", {"command": step.command, "description": step.reason})
        case Subagent():
            step = Tool("invoke_agent", {"agent_name": "generalist", "prompt": step.prompt})
    return {"functionCall": {"name": step.name, "args": step.input}}


class _GeminiHandler(_Handler):
    def _send(self, event):
        if event:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


class Gemini(Relaunched):
    name = "gemini"
    clear_command = "/clear"
    exit_command = "/quit"
    dialog_text = "Allow once"
    resume_option = "--resume"
    yes_key = "Enter"

    def __init__(self, tmux, model, project):
        super().__init__(tmux, model, project)
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model.url}
        (self.config_dir / "trustedFolders.json").write_text(
            json.dumps({str(project.parent): "TRUST_FOLDER"})
        )
        self.hooks_file = self.config_dir / "settings.json"
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        if not self.hooks_file.exists():
            self.hooks_file.write_text(json.dumps(settings, indent=2))

    def start(self, *args):
        self._open("-m", MODEL, *args)
        self._until(lambda: "Type your message" in self._input_line(), "not ready", 90)
        return self

    def headless(self, *steps):
        return self._open("-m", MODEL, "-p", self.model.script(steps))

    def resume(self):
        """The input box comes before the old chat is loaded, and a prompt sent then goes to a stray file."""
        super().resume()

        def is_loaded():
            chats = self.config_dir.glob("tmp/*/chats/*.jsonl")
            return any('{"$set":{"sessionId"' in chat.read_text() for chat in chats)

        self.pane.wait_for("✦", 60)
        self._until(is_loaded, "the chat was not resumed", 60)
        return self

    def clear(self):
        super().clear()
        self.pane.wait_gone("Task ")

    def run_own_command(self, command):
        self.pane.type("!")
        self.pane.wait_for("shell mode")
        self.command(command)

    def wait_for_second_dialog(self):
        self.pane.wait_for("2 of 2")

    def answer_question(self):
        self.pane.wait_for("Enter to select")
        self.pane.press("Enter")

    def _input_line(self):
        """Earlier prompts carry the same mark. While a dialog is up, the box and its footer are gone."""
        screen = self.pane.text()
        lines = (
            line.strip() for line in reversed(screen.partition("workspace (/directory)")[0].splitlines())
        )
        marked = (line for line in lines if line.startswith((">", "*", "!")))
        return next(marked, "") if "workspace (/directory)" in screen else ""
