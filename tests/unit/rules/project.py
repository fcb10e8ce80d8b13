"""A repository on disk, with the rules that its user has saved. No line is run here."""

from dataclasses import replace

from sayso.hub.requests.risk_assessment import shell_query
from sayso.policy import rules
from sayso.policy.rules import Rule
from tests.support.git import init


def heredoc(text):
    """A word that is written as agents write a commit message."""
    return f"\"$(cat <<'EOF'\n{text}\nEOF\n)\""


class Project:
    """In a line, TEMP stands for a temporary folder."""

    def __init__(self, root, temp):
        self.root = init(root)
        self.temp = temp
        self.rules = []
        self.write("README.md", "src/app.py", "src/cart.py", "web/lib/page.js", "../notes/plan.md")

    def write(self, *names):
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).touch()

    def link(self, name, target):
        (self.root / name).symlink_to(target)

    def query(self, line, cwd=".", *, leaves_sandbox=False):
        folder = str(self.root / cwd).removesuffix("/.")
        line = line.replace("TEMP", str(self.temp))
        return shell_query(line, folder, folder, leaves_sandbox=leaves_sandbox)

    def add(self, match, pattern, effect="allow", **scope):
        """A rule as `rules.toml` holds it, unless `scope` says otherwise."""
        pattern = pattern.replace("TEMP", str(self.temp))
        self.rules.append(replace(Rule(pattern, effect, match, pattern, str(self.root)), **scope))

    def add_set(self, name):
        self.add("set", name, sandbox="stay", worktrees=True)

    def grant(self, line, cwd=".", **options):
        """Press `a` and `y`. Returns the kind and pattern of each rule that is saved."""
        saved = rules.default_grant(self.rules, self.query(line, cwd, **options), now=0)
        self.rules += saved
        return [(rule.match, rule.pattern) for rule in saved]

    def answer(self, line, cwd=".", **options):
        used = rules.decide(self.rules, self.query(line, cwd, **options), now=0)
        return used[0].effect if used else "card"
