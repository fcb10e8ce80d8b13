"""Companions: small characters in TOML, those that come with Sayso and the user's own."""

from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len

from sayso.core.states import State
from sayso.core.text import visible
from sayso.storage import paths, toml_file
from sayso.storage.toml_file import TomlError

VERSION = 1
WIDTH, HEIGHT = 12, 4
_FACE = "{face}"


@dataclass(frozen=True, slots=True)
class Companion:
    body: str
    line: str
    faces: dict[State, str]

    def rows(self, state: State) -> list[str]:
        return self.body.replace(_FACE, self.faces[state]).split("\n")

    def small(self, state: State) -> str:
        return self.line.replace(_FACE, self.faces[state])


def files() -> dict[str, Path]:
    """By name. One of the user's takes the place of ours."""
    folders = Path(__file__).with_name("companions"), paths.config_dir() / "companions"
    return {file.stem.lower(): file for folder in folders for file in sorted(folder.glob("*.toml"))}


def load(name: str) -> Companion:
    """Raises TomlError."""
    known = files()
    if (path := known.get(name.lower())) is None:
        raise TomlError(
            paths.config_dir() / "companions", None, f"there is no {name!r}; choose from {', '.join(known)}"
        )
    raw, text = toml_file.read(path)

    def refuse(cause: str, *key: str) -> TomlError:
        return TomlError(path, toml_file.line_of(text, key), f"{'.'.join(key)}: {cause}")

    def drawing(value: object, *key: str) -> str:
        if not isinstance(value, str) or not value.strip():
            raise refuse("this must be set, as a text", *key)
        if visible(value) != value:
            raise refuse("this has a tab or a control character", *key)
        return value.strip("\n")

    for key in sorted(raw.keys() - {"version", "body", "line", "faces"}):
        raise refuse("there is no such setting", key)
    if raw.get("version", VERSION) != VERSION:
        raise refuse(f"this Sayso reads version {VERSION}", "version")
    if not isinstance(given := raw.get("faces"), dict):
        raise refuse("this must be a table, [faces]", "faces")
    for key in sorted(given.keys() - set(State)):
        raise refuse(f"the states are {', '.join(State)}", "faces", key)
    faces = {state: drawing(given.get(state), "faces", state) for state in State}
    companion = Companion(drawing(raw.get("body"), "body"), drawing(raw.get("line", _FACE), "line"), faces)
    for key, form, most in (("body", companion.body, HEIGHT), ("line", companion.line, 1)):
        if _FACE not in form:
            raise refuse(f"put {_FACE} where the face goes", key)
        for face in faces.values():
            rows = form.replace(_FACE, face).split("\n")
            if len(rows) > most or max(map(cell_len, rows)) > WIDTH:
                raise refuse(f"with the face {face!r}, this is larger than {WIDTH} by {most}", key)
    return companion
