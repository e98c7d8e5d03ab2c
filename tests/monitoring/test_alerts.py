import re
import subprocess
from pathlib import Path

from tests.support import ROOT, program

CASES = Path(__file__).with_name("alerts_test.yaml")
RULES = ROOT / "helm/cropsteer/files/alerts.yaml"


def test_each_alert_fires_when_it_should_and_only_then():
    command = [program("promtool"), "test", "rules", CASES]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_is_tested_and_documented():
    alerts = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)\n +exp_alerts", CASES.read_text()))
    assert alerts == set(re.findall(r"`(Cropsteer\w+)`", (ROOT / "docs/monitoring.md").read_text()))
