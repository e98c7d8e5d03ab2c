"""What S3's documentation warns of: pages, passing errors, lost replies and conflicts."""

import pytest

from cropsteer.registry import Registry, StorageError
from tests.support import linear_bundle


@pytest.mark.parametrize(
    ("status", "takes_effect"),
    [(503, False), (500, True), (409, False)],
    ids=["slow down", "reply lost", "conflict in flight"],
)
def test_a_write_that_is_repeated_counts_once(s3, status, takes_effect):
    registry = Registry(s3.new_registry())
    for version in (1, 2, 3):
        s3.faults += [("PUT", part, status, takes_effect) for part in ("versions", "aliases")]
        assert registry.publish("wheat", linear_bundle(version)) == version
        registry.promote("wheat", version)
    s3.faults.append(("PUT", "aliases", status, takes_effect))
    registry.rollback("wheat")
    assert not s3.faults
    assert [change.champion for change in registry.history("wheat")] == [1, 2, 3, 2]


def test_denied_access_is_no_missing_policy(s3):
    registry = Registry(s3.new_registry())
    registry.publish("wheat", linear_bundle(0))
    s3.faults.append(("GET", "versions", 403, False))
    with pytest.raises(StorageError, match="403"):
        registry.fetch("wheat", 1)


def test_past_a_page_of_versions_a_poll_reads_only_what_changed(s3):
    location = s3.new_registry()
    writer, poller = Registry(location), Registry(location)
    writer.publish("wheat", linear_bundle(0))
    s3.copy(location, "policies/wheat/versions/{:08}.json", range(2, 1006))
    assert writer.publish("wheat", linear_bundle(1)) == 1006
    assert writer.versions("wheat") == list(range(1, 1007))

    def poll():
        s3.requests.clear()
        champions = [poller.aliases(name).champion for name in poller.names()]
        return champions, len(s3.requests), [path for _, path in s3.requests if ".json" in path]

    writer.promote("wheat", 1)
    poll()
    assert poll() == ([1], 2, [])
    writer.promote("wheat", 1006)
    champions, requests, (read,) = poll()
    assert (champions, requests) == ([1006], 3)
    assert read.endswith("aliases/00000002.json")
