"""One file can hold several things of ours, each with its own notes in the file's one receipt."""

from pathlib import Path

from sayso.fileedit.files import Change, SettingsError, read
from sayso.fileedit.receipts import Notes, load_receipt
from sayso.fileedit.text import encode_like


class Claim:
    """One named thing of ours in a file: the file's content now, and the notes from earlier edits."""

    def __init__(self, path: Path, store: Path, name: str) -> None:
        self.path = path
        self.before = read(path)
        self._name = name
        recorded = load_receipt(store, path).notes
        # The notes of the file's other claims, by name.
        self.other_claims: dict[str, Notes] = {
            claim: notes for claim, notes in recorded.items() if isinstance(notes, dict)
        }
        self.notes = self.other_claims.pop(name, {})

    def change(self, text: str | None, notes: Notes | None) -> Change:
        """With no text the file is removed. With no notes the claim is given up."""
        after = None if text is None else encode_like(self.before, text)
        all_notes = dict(self.other_claims)
        if notes:
            all_notes[self._name] = notes
        return Change(self.path, self.before, after, all_notes)

    def unchanged(self) -> Change:
        return Change(self.path, self.before, self.before)

    def unsafe_edit_error(self) -> SettingsError:
        return SettingsError(
            self.path, "left alone, because the edit would not have changed just Sayso's entries"
        )
