import numpy as np
import onnx
import pytest
import torch

from cropsteer.errors import UserError
from cropsteer.policy.runtime import Policy
from cropsteer_trainer import export
from cropsteer_trainer.importing import StudyActor, read_actor
from tests.support import cropsteer, cropsteer_json, linear_graph


def test_the_studys_actor_scores_as_published(shared, tmp_path):
    cropsteer("import", shared / "pcse-v0/study-sac-actor.pt", "--name", "study", cwd=tmp_path)
    weather = shared / "pcse-v0/weather-35n-128e.csv"
    result = cropsteer_json("evaluate", "study", "--weather", weather, cwd=tmp_path)
    assert result["mean_profit"] == pytest.approx(2449, abs=12)
    assert result["deterministic"]["mean_profit"] == pytest.approx(2370.31, abs=0.05)


def test_an_exported_policy_imports_unchanged(tmp_path):
    cropsteer("export", "builtin:field", "--output", "a.onnx", cwd=tmp_path)
    cropsteer("import", "a.onnx", "--name", "mine", "--scenario", "field", cwd=tmp_path)
    cropsteer("export", "mine@1", "--output", "b.onnx", cwd=tmp_path)
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()


def test_a_checkpoint_in_the_studys_form_acts_by_its_equation(tmp_path):
    torch.manual_seed(0)
    torch.save(state := StudyActor(8, 5).state_dict(), tmp_path / "actor")
    seen, noise, _ = export.sample_inputs(3)

    def layer(name, inputs):
        return inputs @ state[f"{name}.weight"].numpy().T + state[f"{name}.bias"].numpy()

    hidden = layer("fc2", layer("fc1", seen).clip(0)).clip(0)
    expected = np.tanh(layer("mu", hidden) + layer("sigma", hidden).clip(1e-6, 1) * noise)
    acted = Policy(read_actor(tmp_path / "actor")).act(seen, noise)
    np.testing.assert_allclose(acted, expected, atol=1e-5)


def changed_graph(change):
    def write(path):
        model = onnx.load_model_from_string(linear_graph(0.0))
        change(model.graph)
        path.write_bytes(model.SerializeToString())

    return write


def with_outside_weights(path):
    model = onnx.load_model_from_string(linear_graph(0.0))
    onnx.save(model, path, save_as_external_data=True, size_threshold=0)


def freeze_batch(graph):
    graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1


def rename_output(graph):
    graph.output[0].name = graph.node[-1].output[0] = "y"


MISFITS = {
    "neither an ONNX graph": lambda path: path.write_text("DVS,LAI\n1,2\n"),
    "not a graph": lambda path: path.write_bytes(b""),
    "another file": with_outside_weights,
    "for any N": changed_graph(freeze_batch),
    "needs the output action": changed_graph(rename_output),
    r"scaled to \[-1, 1\]": lambda path: path.write_bytes(linear_graph(40.0)),
    "has size nan": lambda path: path.write_bytes(linear_graph(np.nan)),
    "save a state_dict": lambda path: torch.save(StudyActor(4, 4), path),
    "this holds .*'weight'": lambda path: torch.save(torch.nn.Linear(11, 13).state_dict(), path),
    r"fc1.weight should be \[4, 11\]": lambda path: torch.save(
        StudyActor(4, 4).state_dict() | {"fc1.weight": torch.zeros(4, 8)}, path
    ),
}


@pytest.mark.parametrize("cause", MISFITS)
def test_what_does_not_fit_is_named(tmp_path, cause):
    MISFITS[cause](tmp_path / "actor.onnx")
    with pytest.raises(UserError, match=cause):
        read_actor(tmp_path / "actor.onnx")


def test_a_graph_that_differs_from_its_actor_is_refused(monkeypatch):
    monkeypatch.setattr(export, "to_onnx", lambda *_: linear_graph(0.5))
    with pytest.raises(UserError, match="differs from its actor"):
        export.export_policy(StudyActor(4, 4))
