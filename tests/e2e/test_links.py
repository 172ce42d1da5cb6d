"""The links between the Markdown pages."""

import re

from conftest import output_of
from pages import REPOSITORY, prose


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


def relative_links(page):
    """Yields the file and the anchor of each link that has no scheme."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", text):
        yield ((page.parent / path).resolve() if path else page), anchor


def test_every_relative_link_resolves():
    names = output_of(["git", "ls-files", "*.md"], cwd=REPOSITORY).splitlines()
    links = [(name, *link) for name in names for link in relative_links(REPOSITORY / name)]
    assert links
    broken = [
        f"{name}: {target}#{anchor}"
        for name, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = REPOSITORY / "docs/README.md"
    listed = {target for target, _ in relative_links(index)}
    assert set(index.parent.glob("*.md")) - listed == {index}
