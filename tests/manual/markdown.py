"""Writing Markdown for the manual."""

from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
GENERATED_NOTE = "<!-- Made by `make manual`. -->"


def table(heading, rows):
    rule = ["---"] * len(heading)
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *rows))


def with_section(page, name, content):
    """The page as it is in docs/, with new content between the two comments that mark the section."""
    start = f"<!-- Start of {name}, made by `make manual`. -->"
    end = f"<!-- End of {name}. -->"
    text = (DOCS / page).read_text()
    assert start in text and end in text, f"{page} needs the lines {start} and {end}"
    before = text.partition(start)[0]
    after = text.partition(end)[2]
    return f"{before}{start}\n\n{content}\n\n{end}{after}"
