"""The docs' examples run, and their links lead somewhere."""

import re

import pytest
from doc_examples import ROOT, examples_of, run_examples

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
# These are run beside their own frameworks.
FOREIGN = {"docs/jax.md", "docs/paddle.md", "docs/stablehlo.md"}


@pytest.mark.parametrize("page", [p for p in PAGES if p not in FOREIGN and any(examples_of(p))])
def test_examples_run(page, tmp_path):
    examples = list(examples_of(page))
    if page != "README.md" and any(example.language == "python" for example in examples):
        # A page may go on from the README's model, optimizer, batch and step.
        examples.insert(0, next(examples_of("README.md")))
    run_examples(examples, tmp_path)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = ROOT / page
    text = re.sub(r"```.*?```|`[^`\n]*`", "", source.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = source.parent / path if path else source
        assert target.exists(), f"{page} links to {path}"
        assert not anchor or anchor in anchors_of(target), f"{page} links to {path}#{anchor}"
