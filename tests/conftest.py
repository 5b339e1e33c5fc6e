import importlib.util
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import Notes, Site

DIRECTORY_VARIABLES = (
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
)

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Isolate each test from this machine's settings, caches, git identity and agent logs."""
    home = tmp_path / "home"
    home.mkdir()
    for name in list(os.environ):
        if name.startswith(("GIT_", "PUMICE_", "PYTHONDONTWRITE")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in DIRECTORY_VARIABLES:
        monkeypatch.setenv(name, str(home / name.lower()))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path / "vault")


@pytest.fixture
def site():
    server = Site()
    yield server
    server.close()


@pytest.fixture
def model(tmp_path):
    """The directory of a real four-word ONNX model, in which "cat" and "feline" have the same vector."""
    if not importlib.util.find_spec("onnxruntime"):  # importing it here would start its telemetry
        pytest.skip("onnxruntime has no build for this Python")
    import numpy as np
    import onnx
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    directory = tmp_path / "model"
    directory.mkdir()
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "cat": 1, "feline": 2, "car": 3}, unk_token="?"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(directory / "tokenizer.json"))

    unknown_vector, cat_vector, car_vector = [0] * 8, [1] * 4 + [0] * 4, [0] * 4 + [1] * 4
    embeddings = np.array([unknown_vector, cat_vector, cat_vector, car_vector], np.float32)
    graph = onnx.helper.make_graph(
        nodes=[onnx.helper.make_node("Gather", ["embeddings", "input_ids"], ["output"])],
        name="lookup",
        inputs=[onnx.helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, [1, "n"])],
        outputs=[onnx.helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, [1, "n", 8])],
        initializer=[onnx.numpy_helper.from_array(embeddings, "embeddings")],
    )
    onnx_model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 13)])
    onnx.save(onnx_model, directory / "model.onnx")
    return directory
