"""Renders the chart, and finds things in what it gives."""

import json
import subprocess
from pathlib import Path

import yaml

from tests.support import ROOT, program

CHART = ROOT / "helm/cropsteer"
VALUE_SETS = {
    path.stem: yaml.safe_load(path.read_text())
    for path in sorted(Path(__file__).parent.glob("values/*.yaml"))
}


class ProgramFailed(Exception):
    pass


def run(name, *arguments, **options):
    command = [program(name), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        raise ProgramFailed(result.stderr)
    return result.stdout


def render(values=None, helm="helm", release="farm", namespace="fields"):
    options = ("--namespace", namespace, "--values", "-")
    text = run(helm, "template", release, CHART, *options, input=json.dumps(values or {}))
    return [document for document in yaml.safe_load_all(text) if document]


def find(documents, kind, component=None):
    """The one object of this kind and component, or None."""
    found = [
        document
        for document in documents
        if document["kind"] == kind
        and component in (None, document["metadata"]["labels"]["app.kubernetes.io/component"])
    ]
    assert len(found) <= 1
    return found[0] if found else None


def pod_of(workload):
    """The pod, or its template, in a Pod, Deployment, Job or CronJob."""
    workload = workload["spec"].get("jobTemplate", workload)
    return workload["spec"].get("template", workload)


def pods(documents):
    kinds = ("Pod", "Deployment", "Job", "CronJob")
    return [pod_of(document) for document in documents if document["kind"] in kinds]
