"""Statements that erase data, given to a database's client."""

import re

from sayso.core.risk_label import Risk
from sayso.policy.risk.model import excerpt
from sayso.policy.shell.model import ShellCommand

CLIENTS = re.compile(
    r"psql|pgcli|mysql(sh)?|mycli|mariadb|sqlite3?|litecli|duckdb|sqlcmd|sqlplus|usql|clickhouse(-client)?"
    r"|mongo(sh)?|cqlsh|cockroach|snowsql|bq|turso|wrangler|prisma|cypher-shell"
)
_DATA_LOSS = re.compile(
    r"\b(drop\s+(table|database|schema|keyspace|column|view|index|role|user|owned|materialized|function"
    r"|procedure|trigger|sequence|type|extension|partition)|truncate\s+(?=[\w\"`])"
    r"|dropIndex(es)?|updateMany(?=\(\{\s*\})"
    r"|delete\s+from|detach\s+delete|dropDatabase|deleteMany|drop(?=\(\))|remove(?=\(\{\s*\}\)))",
    re.IGNORECASE,
)
_STRING_OR_COMMENT = re.compile(r"'[^'\n]*'|(?<!\S)-- [^\n]*")
_UPDATE = re.compile(r"\s*update\s+\S+\s+set\b", re.IGNORECASE)


def statement_risk(command: ShellCommand) -> Risk | None:
    for text in (*command.argv[1:], command.stdin):
        for statement in _STRING_OR_COMMENT.sub("", text).split(";"):
            if match := _DATA_LOSS.search(statement):
                keywords = excerpt(*match[0].split())
                return Risk("database", f"{command.name} runs {keywords}, which erases data")
            if _UPDATE.match(statement) and "where" not in statement.lower():
                return Risk("database", f"{command.name} runs an UPDATE on every row")
    return None
