"""Whether today's JSON still says all that the first release's did."""

import re

# These differ from run to run.
_COUNTERS = {"tasks", "heard", "rules_version", "age", "waited", "seconds_in_state", "seconds_ago"}
_TIMES = {
    *("at", "since", "started", "opened", "deadline", "expires", "muted_until", "last_event"),
    *("wall", "monotonic"),
}
# Words for a person, which may be reworded, and the hub's own version.
_FREE_TEXT = {"error", "why", "advice", "description", "note", "version", "tested_with"}
# The release wrote these as the agent did, and reads both 96 and 96.0.
_FRACTIONS = {"used_percent", "resets_at"}
_EARLIEST_WALL_TIME = 1e9
# Objects whose keys are data, such as agents' names, and not fields.
_MAPS = {"last_hook", "push_failures", "quota", "blocks", "notes"}


def _json_type(value):
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "number"
    return type(value).__name__


def _means_the_same(old, new, path):
    name = re.split(r"[.\[]", path)[-1]
    if isinstance(old, int) and isinstance(new, float) and name not in _FRACTIONS:
        return False  # the release's clients refuse 1.0 for a count
    if name in _COUNTERS:
        return True
    if old and (name in _TIMES or ".last_hook." in path):
        is_on_same_clock = (old > _EARLIEST_WALL_TIME) == (new > _EARLIEST_WALL_TIME)
        return new > 0 and is_on_same_clock
    if name in _FREE_TEXT and isinstance(old, str):
        return bool(old) == bool(new)
    return old == new


def differences(old, new, path="", *, exact=()):
    """What `new` lacks or has changed. It may have more fields. Those in `exact` are never let vary."""
    if _json_type(old) != _json_type(new):
        return [f"{path}: {old!r} became {new!r}"]
    found = []
    if isinstance(old, dict):
        for name, value in old.items():
            if name not in new:
                found.append(f"{path}.{name} is gone")
            elif name in exact and value != new[name]:
                found.append(f"{path}.{name}: {value!r} became {new[name]!r}")
            else:
                found += differences(value, new[name], f"{path}.{name}", exact=exact)
    elif isinstance(old, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            found += differences(*pair, f"{path}[{index}]", exact=exact)
    elif not _means_the_same(old, new, path):
        found.append(f"{path}: {old!r} became {new!r}")
    return found


def with_unknown_fields(value):
    """A copy in which every object has a field that no release knows."""
    if isinstance(value, list):
        return [with_unknown_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {}
    for name, item in value.items():
        if name in _MAPS and isinstance(item, dict):
            copy[name] = {key: with_unknown_fields(entry) for key, entry in item.items()}
        else:
            copy[name] = with_unknown_fields(item)
    return {**copy, "from_a_later_release": {"values": [1, "two", None]}}
