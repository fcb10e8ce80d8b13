"""What the demo's simulated agents do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class ScriptedCall(NamedTuple):
    tool: str
    input: Mapping[str, object]


@dataclass(frozen=True)
class SessionScript:
    """The turn that one simulated session repeats."""

    agent: str
    model: str
    message: str
    reply: str
    calls: tuple[ScriptedCall, ...] = ()  # these run first, and need no approval
    requests: tuple[ScriptedCall, ...] = ()
    call_seconds: float = 2.0
    fails: bool = False
    files: Mapping[str, str] = field(default_factory=dict)  # with any, its folder is a repository
    branch: str = "main"
    worktree_of: str = ""  # another project


def _shell(command: str, reason: str = "") -> ScriptedCall:
    return ScriptedCall("Bash", {"command": command, "description": reason})


_CART = """\
def total(items):
    amount = 0.0
    for item in items:
        amount += round(item.price * item.count, 2)
    return amount
"""
_FIX = {
    "file_path": "cart.py",
    "old_string": _CART.partition("\n")[2].rstrip(),
    "new_string": "    amount = sum(item.price * item.count for item in items)\n    return round(amount, 2)",
}
_CHECKOUT = """\
from cart import total


def receipt(order):
    lines = [f"{item.count} x {item.name}" for item in order.items]
    lines.append(f"Total: {total(order.items):.2f}")
    return "\\n".join(lines)
"""
_SHOP = {"cart.py": _CART, "checkout.py": _CHECKOUT}
_TAX = {
    "file_path": "tax.py",
    "content": """\
RATES = {"DE": 0.19, "FR": 0.20, "NL": 0.21}


def vat(amount, country):
    # Outside the list, nothing is charged.
    return round(amount * RATES.get(country, 0), 2)
""",
}
_USE_TAX = {
    "file_path": "checkout.py",
    "old_string": '    lines.append(f"Total: {total(order.items):.2f}")',
    "new_string": """\
    net = total(order.items)
    tax = vat(net, order.country)
    lines.append(f"VAT: {tax:.2f}")
    lines.append(f"Total: {net + tax:.2f}")""",
}
_IMPORT_TAX = {
    "file_path": "checkout.py",
    "old_string": "import total",
    "new_string": "import total\nfrom tax import vat",
}
_SHOP_REPLY = "The checkout total now rounds **once**, at the end.\n\n- `cart.py` sums first\n- 14 tests pass"
_PULL_REQUEST = {
    "repo": "acme/shop",
    "title": "Round the checkout total once",
    "body": "Rounding each line lost a cent on large orders.\nThe total is now rounded at the end.",
    "labels": ["bug", "checkout"],
    "draft": False,
}
_FETCH = {"url": "https://docs.example.com/packaging/install?tab=pipx", "prompt": "List the install commands"}
_QUESTIONS = [
    {
        "question": "Which systems should the install guide cover?",
        "header": "Systems",
        "multiSelect": True,
        "options": [
            {"label": "Linux", "description": "apt and pipx"},
            {"label": "macOS", "description": "Homebrew"},
            {"label": "Windows", "description": "Through WSL"},
        ],
    },
    {
        "question": "Where should it go?",
        "header": "Place",
        "options": [{"label": "README"}, {"label": "docs/"}],
    },
]
_PLAN = """\
# Rewrite the install guide

1. Put the **one-line install** first.
2. Move the source build to `docs/building.md`.
3. Check every command in a clean container.
"""

# By the name of the session's project.
SCRIPTS = {
    "shop": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        message="Fix the checkout total: large orders are off by a cent",
        reply=_SHOP_REPLY,
        files=_SHOP,
        calls=(ScriptedCall("Read", {"file_path": "cart.py"}),),
        requests=(
            ScriptedCall("Edit", _FIX),
            _shell("npm test -- checkout", "Run the checkout tests"),
            _shell("git commit -am 'Round once' && git push --force origin main", "Publish the fix"),
            ScriptedCall("mcp__github__create_pull_request", _PULL_REQUEST),
        ),
        call_seconds=1.5,
    ),
    "shop-vat": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        message="Add VAT to the receipt",
        reply="The receipt now shows **VAT**, at the rate of the buyer's country.",
        calls=(
            ScriptedCall("Write", _TAX),
            ScriptedCall("Edit", _IMPORT_TAX),
            ScriptedCall("Edit", _USE_TAX),
        ),
        call_seconds=0.5,
        files=_SHOP,
        branch="vat",
        worktree_of="shop",
    ),
    "api": SessionScript(
        agent="codex",
        model="gpt-6-sol",
        message="Speed up the query for open orders",
        reply="The migration is applied, and the new index is in use.",
        calls=(_shell("pytest -q tests/orders"), _shell("alembic check")),
        requests=(_shell("alembic upgrade head", "Apply the migration to the local database?"),),
        call_seconds=12.0,
    ),
    "docs": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        message="Rewrite the install guide",
        reply="I rewrote the install guide.\n\nShould I **publish** it?",
        calls=(ScriptedCall("Grep", {"pattern": "pip install"}),) * 8,
        requests=(
            ScriptedCall("WebFetch", _FETCH),
            ScriptedCall("AskUserQuestion", {"questions": _QUESTIONS}),
            ScriptedCall("ExitPlanMode", {"plan": _PLAN}),
        ),
        call_seconds=1.5,
    ),
    "mobile": SessionScript(
        agent="codex",
        model="gpt-6-sol",
        message="Make a release build",
        reply="The release build is ready.",
        calls=(_shell("./gradlew assemble"),),
        call_seconds=90.0,
    ),
    "blog": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        message="Draft a post on the new checkout",
        reply="The post is **drafted**, with both charts.",
        call_seconds=0.5,
    ),
    "infra": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        message="Rotate the staging certificates",
        reply="API Error: 529 Overloaded",
        call_seconds=0.5,
        fails=True,
    ),
}
