"""Whether a script for sed, awk or jq only prints. Each of these languages can do more."""

import re

_SED_CHARACTER = r"[^/\\\n\[]|\\[^\nc]|\[\^?(?:\[:\w+:\]|[^][/\\\n^])+\]"
_SED_REGEX = rf"/(?:{_SED_CHARACTER})*/"
_SED_ADDRESS = rf"(?:\d+|\$|{_SED_REGEX})"
_SED_COMMAND = (
    rf"(?:{_SED_ADDRESS}(?:,(?:{_SED_ADDRESS}|\+\d+))?)? ?"
    rf"(?:[pdq=]|s{_SED_REGEX}(?:[^/\\\n]|\\[^\nc])*/[gpI\d]*)"
)
_SED_PRINTS = re.compile(rf"{_SED_COMMAND}(?:; ?{_SED_COMMAND})*;?")
# After `print`, a `>` may name a file.
_AWK_DOES_MORE = re.compile(r"system|getline|ENVIRON|ARG[CV]|SYMTAB|extension|[@|]|\\\n|print.*>", re.DOTALL)
# The environment holds secrets, and a module may be any file.
_JQ_DOES_MORE = re.compile(r"(?<![\w.])(env|ENV|import|include|modulemeta)\b")


def only_prints(program: str, script: str) -> bool:
    """True for other programs, whose patterns are only text."""
    if program in ("sed", "gsed"):
        return _SED_PRINTS.fullmatch(script) is not None
    if program in ("awk", "gawk", "mawk"):
        return _AWK_DOES_MORE.search(script) is None
    if program == "jq":
        return _JQ_DOES_MORE.search(script) is None
    return True
