"""Strategies for JSON in every spelling that a settings file may have."""

import json

from hypothesis import strategies as st

GAPS = st.sampled_from(["", "", " ", "\n", "\n  ", " \r\n\t", "\r", "/* ], */", " // }, \n", "\n// x\r\n  "])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@st.composite
def spelled(draw, values):
    """A value as JSONC, with any whitespace or comment wherever one may stand."""

    def spell(value):
        if isinstance(value, dict):
            brackets, items = "{}", [f"{spell(key)}:{spell(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            brackets, items = "[]", [spell(item) for item in value]
        else:
            return draw(GAPS) + json.dumps(value) + draw(GAPS)
        comma = "," if items and draw(st.booleans()) else ""
        return f"{draw(GAPS)}{brackets[0]}{','.join(items)}{comma}{draw(GAPS)}{brackets[1]}{draw(GAPS)}"

    value = draw(values)
    return value, spell(value)
