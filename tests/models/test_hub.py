import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants

from sentinel.domain.errors import SentinelError
from sentinel.models import ModelOptions, fetch
from sentinel.models.hub import on_disk
from tests.support.hub import mirror
from tests.support.process import without_waits


@pytest.fixture
def no_network():
    """An environment in which the hub refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}


def python(*arguments: str, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True)


def test_a_folder_is_used_as_it_is(tmp_path):
    assert fetch(str(tmp_path)) == tmp_path.resolve()


def test_a_missing_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(SentinelError, match="does not exist"):
        fetch(str(tmp_path / "absent"))


def test_a_model_on_disk_needs_no_network(no_network):
    name = ModelOptions().encoder
    folder = fetch(name)
    code = f"from sentinel.models import fetch; print(fetch({name!r}))"
    result = python("-c", code, env=no_network)
    assert (result.stdout, result.stderr) == (f"{folder}\n", "")


def test_with_no_network_and_no_model_one_line_says_how_to_supply_a_folder(no_network, tmp_path):
    empty = dict.fromkeys(["HF_HUB_CACHE", "XDG_CACHE_HOME"], str(tmp_path))
    result = python("-m", "sentinel.models", env=no_network | empty)
    assert result.returncode == 1
    (line,) = without_waits(result.stderr).splitlines()
    assert ModelOptions().encoder in line
    assert "path of a folder" in line


def test_an_interrupted_download_is_not_taken_for_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / "models--a--b/snapshots/123"
    snapshot.mkdir(parents=True)
    (tmp_path / "models--a--b/refs").mkdir()
    (tmp_path / "models--a--b/refs/main").write_text("123")
    (snapshot / "config.json").write_text("{}")
    assert on_disk("a/b") is None
    (snapshot / "model.safetensors").touch()
    assert on_disk("a/b") == snapshot


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def fetch_from(url, cache, name):
    code = f"from sentinel.models import fetch; print(fetch({name!r}), end='')"
    return python("-c", code, env=os.environ | {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(cache)})


def test_a_first_start_works_behind_a_mirror_with_no_tree_listing(tmp_path):
    name = ModelOptions().encoder
    wanted = files_of(fetch(name))
    wanted.pop("README.md", None)  # another program that shares the cache may have fetched it
    unwanted = dict.fromkeys(["onnx/model.onnx", "onnx/config.json", "pytorch_model.bin"], b"x")
    with mirror({name: wanted | unwanted | {"data_config.json": None}}) as url:
        result = fetch_from(url, tmp_path, name)
    assert result.returncode == 0, result.stderr
    assert Path(result.stdout).is_relative_to(tmp_path)
    assert files_of(Path(result.stdout)) == wanted


SHARDED = {
    "model-1.safetensors": b"1",
    "model-2.safetensors": b"2",
    "model.safetensors.index.json": json.dumps(
        {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    ).encode(),
    "config.json": b"{}",
    "2_Dense/model.safetensors": b"3",
    "tokenizer.json": b"4",
}


@pytest.mark.parametrize("lost", ["model-2.safetensors", "tokenizer.json"])
def test_a_download_that_failed_halfway_is_finished_by_the_next(tmp_path, lost):
    with mirror({"a/b": SHARDED}, broken=[lost]) as url:
        assert "could not be downloaded" in fetch_from(url, tmp_path, "a/b").stderr
    with mirror({"a/b": SHARDED}) as url:
        assert files_of(Path(fetch_from(url, tmp_path, "a/b").stdout)) == SHARDED


def test_a_model_without_weights_is_refused_by_name(tmp_path):
    with mirror({"a/b": {"config.json": b"{}", "model.gguf": b"1"}}) as url:
        assert "PyTorch or safetensors weights" in fetch_from(url, tmp_path, "a/b").stderr
