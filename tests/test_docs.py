"""Runs the docs. A page's shell and Python blocks run in order, in an empty folder.

A block is left out if the line above it is `<!-- needs: WHAT -->` or `<!-- tested by: FILE -->`.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import ROOT, free_port, program
from tests.weather.samples import made_up_days, power_file

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?m)^(?:<!-- (needs|tested by): (.*) -->\n)?```(sh|python)\n((?s:.*?))^```")
# The docs' own budgets take minutes.
SMALL_BUDGETS = """
cropsteer() {
  case " $* " in
    " train "* | " sweep "*) command cropsteer "$@" --steps 1000 --refine-generations 2 ;;
    " plan "*) command cropsteer "$@" --generations 8 ;;
    *) command cropsteer "$@" ;;
  esac
}
serving() {
  until (: <>"/dev/tcp/127.0.0.1/$CROPSTEER_PORT") 2>/dev/null; do kill -0 $!; sleep 0.1; done
}
"""


def script_of(page):
    parts = []
    for mark, _, language, code in BLOCK.findall(page.read_text()):
        if not mark:
            code = re.sub(r" --steps \d+", "", re.sub(r"(?m)&$", "& serving", code))
            parts.append(code if language == "sh" else f"python - <<'PYTHON'\n{code}PYTHON\n")
    return "".join(parts)


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_the_commands_work(page, tmp_path):
    port, script = str(free_port()), script_of(page)
    if "grpcurl" in script:
        program("grpcurl")
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "CROPSTEER_PORT": port,
        "CROPSTEER_SERVER": f"127.0.0.1:{port}",
        "CROPSTEER_METRICS_PORT": "0",
    }
    (tmp_path / "weather.csv").write_text(power_file(made_up_days(8 * 366)))  # The user's download.
    command = ["bash", "-exo", "pipefail", "-c", SMALL_BUDGETS + script.replace("50051", port)]
    with (log := tmp_path / ".log").open("w") as file:
        options = {"stdout": file, "stderr": file, "start_new_session": True}
        shell = subprocess.Popen(command, cwd=tmp_path, env=env, **options)
    try:
        assert shell.wait(600) == 0, log.read_text()[-3000:]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_tests_exist(page):
    text = page.read_text()
    for mark, file, *_ in BLOCK.findall(text):
        assert mark != "tested by" or (ROOT / file).exists()
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
