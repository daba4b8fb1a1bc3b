import re

import pytest

from experiments.study import page, runs
from experiments.study.__main__ import ROOT, main
from nconf_jax.sweeps.experiment import Experiment


def tables(docs):
    text = (docs / page.NAME).read_text(encoding="utf-8")
    return dict(re.findall(r"<!-- table: (\w+) -->(.*?)<!-- end -->", text, re.DOTALL))


def test_quick_mode_makes_every_table_and_figure_and_leaves_the_docs_alone(tmp_path):
    published = tables(ROOT / "docs")
    main(["--quick", "--work", str(tmp_path)])
    made = tmp_path / "quick" / "docs"
    assert tables(ROOT / "docs") == published
    assert tables(made).keys() == published.keys()
    assert [name for name, table in tables(made).items() if not re.search(r"\| \d", table) or "nan" in table] == []
    assert {path.name for path in made.glob("figures/*")} == {path.name for path in ROOT.glob("docs/figures/*")}


@pytest.mark.parametrize("name", runs.COSTLY)
def test_the_costly_runs_that_quick_mode_skips_are_valid(name):
    for changes in runs.COSTLY[name]:
        assert len(Experiment(runs.FILES / f"{name}.toml", changes).labels) == len(changes["learners"])


def test_only_the_named_table_is_rewritten(tmp_path):
    text = "a\n<!-- table: one -->\n{}<!-- end -->\nb\n<!-- table: two -->\nkept\n<!-- end -->\n"
    (tmp_path / page.NAME).write_text(text.format("stale\n"))
    page.publish({"one": [{"x": "1"}, {"x": "2", "y": "3"}]}, tmp_path)
    assert (tmp_path / page.NAME).read_text() == text.format("\n| x | y |\n| --- | --: |\n| 1 |  |\n| 2 | 3 |\n\n")
    with pytest.raises(ValueError, match="has no <!-- table: three -->"):
        page.publish({"three": [{"x": "1"}]}, tmp_path)
