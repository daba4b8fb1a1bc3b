"""The manual's samples run, and its links lead somewhere."""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest

from nconf_jax.cli import main
from nconf_jax.cli.parser import build_parser

ROOT = Path(__file__).parents[1]
EVERY_PAGE = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def check_commands(script):
    """Parse each `nconf-jax` line. Only `describe` is run, because a sample may stand for hours of work."""
    for line in re.findall(r"^nconf-jax (.*)", script.replace("\\\n", " "), re.MULTILINE):
        words = shlex.split(re.split(r" (?:&|\||>)", line)[0], comments=True)
        if "$" in line or {"--help", "--version"} & set(words):
            continue
        if build_parser().parse_args(words).verb == "describe":
            assert main(words) == 0, line


@EVERY_PAGE
def test_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, text = types.ModuleType("sample"), page.read_text(encoding="utf-8")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # dataclasses look their module up
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            lines_above = text.count("\n", 0, block.start(2))  # so that a traceback points into the page
            exec(compile("\n" * lines_above + code, page, "exec"), vars(module))
        elif language == "toml" and (named := re.match(r"# ([\w.-]+\.toml)\n", code)):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif language == "sh":
            check_commands(code)


@EVERY_PAGE
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []
