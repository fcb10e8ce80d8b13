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
    """A value and its JSONC text, with any whitespace or comment wherever one may stand."""

    def spell(value):
        if isinstance(value, dict):
            opener, closer = "{}"
            items = [f"{spell(key)}:{spell(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            opener, closer = "[]"
            items = [spell(item) for item in value]
        else:
            return draw(GAPS) + json.dumps(value) + draw(GAPS)
        comma = "," if items and draw(st.booleans()) else ""
        return f"{draw(GAPS)}{opener}{','.join(items)}{comma}{draw(GAPS)}{closer}{draw(GAPS)}"

    value = draw(values)
    return value, spell(value)


@st.composite
def jsonc_texts(draw, values):
    _value, text = draw(spelled(values))
    return text
