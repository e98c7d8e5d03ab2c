import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cropsteer.errors import UserError
from cropsteer.policy.bundle import Bundle
from cropsteer.policy.runtime import Policy
from cropsteer.registry import Aliases, NotFound, Reference, Registry, StorageError, aliases
from cropsteer.registry.standing import standings
from tests.support import builtin_scenario, linear_bundle, linear_graph


def filled(location, count=3):
    registry = Registry(str(location))
    for bias in range(count):
        registry.publish("wheat", linear_bundle(bias))
    return registry


def test_a_version_comes_back_as_it_went_in(location):
    files = {"weather.npz": b"\x00rain"}
    bundle = Bundle.create(
        linear_graph(0), files, scenario=builtin_scenario("field"), algorithm="sac"
    )
    assert [Registry(location).publish("wheat", bundle) for _ in range(2)] == [1, 2]
    registry = Registry(location)
    assert registry.fetch("wheat", 1) == bundle
    assert (registry.names(), registry.versions("wheat")) == (["wheat"], [1, 2])


def test_names_that_begin_alike_stay_apart(location):
    registry = filled(location, 2)
    assert registry.publish("wheat-2", linear_bundle(0)) == 1
    assert registry.versions("wheat") == [1, 2]


def test_references(location):
    registry = filled(location)
    assert registry.resolve("wheat").version == 3
    with pytest.raises(NotFound, match="wheat has no champion"):
        registry.resolve("wheat@champion")
    registry.promote("wheat", 1)
    registry.promote("wheat", 2, canary_share=0.1)
    found = [registry.resolve(f"wheat{end}").version for end in ("", "@champion", "@canary", "@3")]
    assert found == [1, 1, 2, 3]
    with pytest.raises(NotFound, match="no version 9; its newest is 3"):
        registry.resolve("wheat@9")
    with pytest.raises(NotFound, match="has no policy barley"):
        registry.resolve("barley")


@pytest.mark.parametrize("name", ["..", "../x", "a/b", "/tmp/x", "a\\b", "", "A", "a\n", "a" * 64])
def test_a_name_cannot_leave_the_registry(tmp_path, name):
    registry = Registry(str(tmp_path / "registry"))
    with pytest.raises(UserError, match="not a policy name"):
        registry.publish(name, linear_bundle(0))
    with pytest.raises(UserError, match="not a policy name"):
        registry.resolve(f"builtin:{name}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["a@", "a@-1", "a@latest", "a@1@2", "a@" + "9" * 9, "a@../1"])
def test_a_malformed_reference_is_refused(text):
    with pytest.raises(UserError, match="after @ comes"):
        Reference.parse(text)


def test_reading_creates_nothing_and_sees_a_folder_that_comes_later(tmp_path):
    registry = Registry(str(tmp_path / "a #1 %20é"))
    assert (registry.names(), registry.aliases("wheat").champion) == ([], None)
    assert not list(tmp_path.iterdir())
    filled(registry.location, 1)
    assert registry.names() == ["wheat"]


def test_a_store_that_fails_is_not_taken_for_an_empty_one(tmp_path, s3):
    (tmp_path / "file").touch()
    for broken in (str(tmp_path / "file"), "s3://no-such-bucket", "nonsense://x"):
        with pytest.raises(StorageError, match="cannot use the registry") as caught:
            Registry(broken).resolve("wheat@1")
        assert "Debug source" not in str(caught.value)


def test_a_damaged_graph_is_refused_until_it_is_published_again(tmp_path):
    registry = filled(tmp_path, 1)
    (graph,) = tmp_path.glob("files/*.onnx")
    graph.write_bytes(b"half")
    with pytest.raises(UserError, match="wheat@1 is corrupt"):
        registry.promote("wheat", 1)
    graph.unlink()
    with pytest.raises(UserError, match="is missing"):
        registry.fetch("wheat", 1)
    assert filled(tmp_path, 1).fetch("wheat", 1).graph == linear_graph(0)


@pytest.mark.parametrize("part", ["versions", "manifest", "aliases"])
def test_a_newer_format_is_refused(tmp_path, part):
    filled(tmp_path, 1).promote("wheat", 1)
    (file,) = tmp_path.glob(f"policies/wheat/{part.replace('manifest', 'versions')}/*")
    data = json.loads(file.read_text())
    data.get(part, data).update(format_version=2, novelty=True)
    file.write_text(json.dumps(data))
    with pytest.raises(UserError, match=r"format version 2.*Upgrade cropsteer"):
        Registry(str(tmp_path)).resolve("wheat")


def test_the_registry_of_the_first_release_still_opens():
    registry = Registry(str(Path(__file__).with_name("format-1")))
    states = [(one.version, one.state, one.alias) for one in standings(registry, "wheat", None)]
    assert states == [
        (1, "promoted", "champion"),
        (2, "rolled back", None),
        (3, "refused", "canary"),
        (4, "failed", None),
    ]
    assert [change.champion for change in registry.history("wheat")] == [1, 2, 1, 1]
    result = registry.evaluation("wheat", 1)
    assert result.max_profit == max(result.profits)
    assert not Policy(registry.resolve("wheat").bundle.graph).takes_totals


def test_rollback_walks_back_and_history_keeps_every_step(location):
    registry = filled(location, 4)
    for version in (1, 2, 3):
        registry.promote("wheat", version)
    registry.promote("wheat", 4, canary_share=0.2)
    steps = [registry.rollback("wheat", "why") for _ in range(3)]
    assert [(step.champion, step.canary) for step in steps] == [(3, None), (2, None), (1, None)]
    with pytest.raises(UserError, match="first champion"):
        registry.rollback("wheat")
    assert registry.history("wheat")[4:] == steps
    assert registry.promote("wheat", 3).rolled_back == (4, 2)


@given(st.lists(st.tuples(st.sampled_from("pcr"), st.integers(1, 4))))
def test_no_changes_serve_a_rolled_back_version_or_leave_no_champion(changes):
    now = aliases.crown(Aliases(), 1, "")
    for kind, version in changes:
        try:
            if kind == "r":
                now = aliases.roll_back(now, "")
            elif kind == "c":
                now = aliases.start_canary(now, version, 0.5, "")
            else:
                now = aliases.crown(now, version, "")
        except UserError:
            continue
        assert now.champion not in (None, now.canary, *now.former_champions)
        assert not {now.champion, now.canary, *now.former_champions} & set(now.rolled_back)


def test_a_poller_follows_a_registry_that_is_restored_from_a_backup(tmp_path):
    live, backup = tmp_path / "live", tmp_path / "backup"
    filled(live).promote("wheat", 1)
    shutil.copytree(live, backup)
    poller = Registry(str(live))
    for version in (2, 3):
        poller.promote("wheat", version)
    assert poller.aliases("wheat").champion == 3
    shutil.rmtree(live)
    backup.rename(live)
    assert poller.aliases("wheat").champion == 1
