"""The manual's links lead somewhere, and it lists every command."""

import re
from pathlib import Path

from evstudio.app.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_to_files_and_headings_and_reach_every_page():
    broken, reached = [], set()
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = (page.parent / name).resolve() if name else page
            if not target.is_file() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(ROOT)}: {name}#{anchor}")
            if name:
                reached.add(target)
    assert broken == []
    assert {page.resolve() for page in (ROOT / "docs").rglob("*.md")} <= reached


def test_the_table_of_commands_is_complete():
    table = prose(ROOT / "docs/commands.md").split("\n## ")[1]
    assert sorted(re.findall(r"^\| `(\S+)`", table, re.M)) == sorted(COMMANDS)
