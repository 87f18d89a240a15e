"""The manual's links, and the paths that it and the sources name, lead somewhere."""

import os
import re
import unittest

from harness import SOURCE_DIR

PAGES = [*SOURCE_DIR.glob("*.md"), *SOURCE_DIR.glob("docs/**/*.md")]
FOLDERS = ("client", "daemon", "deploy", "docs", "kernels", "proto", "tests")
PATH_IN_CODE = re.compile(rf"`((?:{'|'.join(FOLDERS)}|\.ci)/[\w./-]*)`")


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page)):
        yield (page.parent / path).resolve() if path else page, anchor


class Docs(unittest.TestCase):
    def test_links_lead_to_pages_and_their_headings(self):
        broken = [f"{page.name}: {os.path.relpath(target, SOURCE_DIR)}#{anchor}"
                  for page in PAGES for target, anchor in links(page)
                  if not target.exists() or (anchor and anchor not in anchors(target))]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        readme = SOURCE_DIR / "README.md"
        self.assertEqual(set(PAGES) - {target for target, _ in links(readme)}, {readme})

    def test_paths_in_the_manual_exist(self):
        named = [(page.name, path) for page in PAGES for path in PATH_IN_CODE.findall(prose(page))]
        self.assertTrue(named)
        self.assertEqual([item for item in named if not (SOURCE_DIR / item[1]).exists()], [])

    def test_pages_that_the_sources_name_exist(self):
        named = [(file.name, path) for folder in FOLDERS
                 for file in (SOURCE_DIR / folder).rglob("*")
                 if file.suffix in (".c", ".h", ".cl", ".proto", ".py", ".in", ".conf")
                 for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(errors="replace"))]
        self.assertTrue(named)
        self.assertEqual([item for item in named if not (SOURCE_DIR / item[1]).exists()], [])
