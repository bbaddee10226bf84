"""The manual's examples, and the example program, run as they are written."""

import doctest
import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

import snapline as sl
from snapline import example

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_the_python_examples_print_what_the_page_shows(page):
    session = "\n".join(block.replace("\n\n", "\n<BLANKLINE>\n") for block in blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    pyplot.switch_backend("agg")
    assert runner.run(test) == (0, len(test.examples))
    pyplot.close("all")


def test_the_gallery_has_every_plot():
    pyplot.switch_backend("agg")
    figure = runpy.run_path(ROOT / "docs" / "draw_plots.py")["draw"]()
    assert {ax.get_title("left") for ax in figure.axes} == set(sl.plot.__all__)
    pyplot.close(figure)


@pytest.mark.parametrize(("language", "files"), [("cpp", "*.cpp"), ("cmake", "CMakeLists.txt")])
def test_the_embedding_examples_are_the_ones_that_are_built(language, files):
    paths = (ROOT / "cpp" / "examples").glob(files)
    source = " ".join(word for path in paths for word in path.read_text("utf-8").split())
    shown = blocks(ROOT / "docs" / "embedding.md", language)
    assert shown
    assert all(" ".join(block.split()) in source for block in shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_program_agrees_with_numpy_on_every_model(capsys, monkeypatch):
    monkeypatch.setattr(example, "milliseconds", lambda call: 1.0)
    example.main()
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if " ms" in line]
    assert [row[0] for row in rows] == ["ols", "ridge", "lasso", "elastic_net", "tls", "dls"]
    assert max(float(row[-1]) for row in rows) < 1e-9
