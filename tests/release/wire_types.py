"""Describes the types on the socket by field path, since the classes' names are no part of the protocol.

Run as a script with the first release's packages, it prints that release's.
"""

import json

import msgspec
from msgspec import inspect

_JSON_TYPES = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
}
_ARRAYS = (inspect.VarTupleType, inspect.ListType, inspect.SetType, inspect.FrozenSetType)


def describe(results):
    """From each operation's result type to `{path: {"types", "values", "required", "always_sent"}}`."""
    fields = {}
    for op, result in results.items():
        _walk(inspect.type_info(result), op, fields)
    return fields


def _walk(info, path, fields, *, required=True, always_sent=True):
    blank = {"types": [], "values": None, "required": required, "always_sent": always_sent}
    field = fields.setdefault(path, blank)
    if isinstance(info, inspect.Metadata):
        _walk(info.type, path, fields)
    elif isinstance(info, inspect.UnionType):
        for member in info.types:
            _walk(member, path, fields)
    elif isinstance(info, inspect.EnumType | inspect.LiteralType):
        values = [member.value for member in info.cls] if isinstance(info, inspect.EnumType) else info.values
        field["types"].append(_JSON_TYPES[type(inspect.type_info(type(values[0])))])
        field["values"] = sorted(values)
    elif isinstance(info, _ARRAYS):
        field["types"].append("array")
        _walk(info.item_type, f"{path}[]", fields)
    elif isinstance(info, inspect.DictType):
        field["types"].append("object")
        _walk(info.value_type, f"{path}.*", fields)
    elif hasattr(info, "fields"):
        field["types"].append("array" if _is_sent_as_array(info) else "object")
        for member in info.fields:
            sent = member.required or not _may_leave_out(info, member)
            name = f"{path}.{member.encode_name}"
            _walk(member.type, name, fields, required=member.required, always_sent=sent)
    else:
        field["types"].append(_JSON_TYPES.get(type(info), type(info).__name__))


def _is_sent_as_array(info):
    return isinstance(info, inspect.NamedTupleType) or getattr(info, "array_like", False)


def _may_leave_out(info, member):
    if isinstance(info, inspect.StructType) and info.cls.__struct_config__.omit_defaults:
        return True
    is_unset = member.default is msgspec.NODEFAULT and member.default_factory is msgspec.NODEFAULT
    return is_unset or member.default is msgspec.UNSET


def breaks(old, new):
    """Each way in which one side could send the other what it cannot read."""
    found = []
    for path, was in old.items():
        now = new.get(path)
        if now is None:
            found.append(f"{path} is gone")
        elif sorted(now["types"]) != sorted(was["types"]):
            found.append(f"{path} was {' or '.join(was['types'])}, and is {' or '.join(now['types'])}")
        elif not now["always_sent"]:
            found.append(f"{path} may now be left out")
        elif was["values"] is not None and now["values"] != was["values"]:
            found.append(f"{path} took {was['values']}, and takes {now['values'] or 'any value'}")
    for path, now in new.items():
        parent = path.rpartition(".")[0]
        is_new_member = path not in old and parent in old and not path.endswith("[]")
        if is_new_member and now["required"]:
            found.append(f"{path} is new and has no default, so an old hub's reply cannot be read")
    return found


def _release_results():
    """The release named these where it read them. Its other results had no types."""
    from sayso.core import snapshot

    return {
        "snapshot": snapshot.Snapshot,
        "status": snapshot.Snapshot,
        "request": snapshot.RequestDetail,
        "session": snapshot.SessionDetail,
        "rules": snapshot.RuleList,
        "log": snapshot.Log,
        "message": snapshot.MessageView,
    }


if __name__ == "__main__":
    print(json.dumps(describe(_release_results())))
