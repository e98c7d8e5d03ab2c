import pytest

from tests.deploy.node import Node


@pytest.fixture
def node(tmp_path):
    with Node(tmp_path) as node:
        yield node
