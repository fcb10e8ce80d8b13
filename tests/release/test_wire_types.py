"""An old client or host is never sent a value that it cannot read."""

import json
from dataclasses import field, make_dataclass
from enum import StrEnum

import msgspec
import pytest

from sayso.protocol.command import result_type
from sayso.protocol.commands import COMMANDS
from sayso.protocol.snapshot import Snapshot
from tests.release import wire_types

_RULE = (
    "A new meaning goes in a new field, and an existing field keeps to the first release's values. "
    "That release drops the whole snapshot or result if it cannot read one value."
)


def test_every_old_field_keeps_its_type_and_values(release):
    old = json.loads(release.python(wire_types.__file__))
    assert "waiting" in old["snapshot.sessions[].state"]["values"]
    today = {"snapshot": Snapshot} | {op: result_type(command) for op, command in COMMANDS.items()}
    found = wire_types.breaks(old, wire_types.describe(today))
    assert not found, "\n".join([_RULE, *found])


_State = StrEnum("_State", ["idle", "waiting"])
_OLD_FIELDS = {"state": _State, "held": int}


def _described(row):
    board = make_dataclass("Board", [("rows", tuple[row, ...])])
    return wire_types.describe({"status": board})


def _row(fields, *extra):
    return make_dataclass("Row", [*fields.items(), *extra])


class _SparseRow(msgspec.Struct, omit_defaults=True):
    state: _State
    held: int = 0


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (_row({"state": _State}), "held is gone"),
        (_row(_OLD_FIELDS | {"held": float}), "held was integer, and is number"),
        (_row(_OLD_FIELDS | {"held": int | None}), "held was integer, and is integer or null"),
        (_SparseRow, "held may now be left out"),
        (_row(_OLD_FIELDS | {"state": StrEnum("More", ["idle", "waiting", "paused"])}), "paused"),
        (_row(_OLD_FIELDS | {"state": str}), "takes any value"),
        (_row(_OLD_FIELDS | {"paused": bool}), "paused is new and has no default"),
    ],
)
def test_the_check_can_fail(row, complaint):
    [found] = wire_types.breaks(_described(_row(_OLD_FIELDS)), _described(row))
    assert found.startswith("status.rows[].")
    assert complaint in found


def test_a_new_field_with_a_default_passes():
    grown = _row(_OLD_FIELDS, ("paused", bool, field(default=False)))
    assert wire_types.breaks(_described(_row(_OLD_FIELDS)), _described(grown)) == []
