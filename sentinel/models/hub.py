"""From a model's name to its folder on disk, using the network only when it has to."""

import json
import os
import threading
from concurrent.futures import Future
from fnmatch import fnmatchcase
from pathlib import Path

from sentinel.domain.errors import SentinelError
from sentinel.startup import waiting_for

_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_OTHER_FORMATS = ["onnx/*", "openvino/*", "runs/*", "*trainer_state.json"]
_ANSWER_SECONDS = 10.0


def fetch(name_or_folder: str) -> Path:
    """The folder of a model, downloaded from huggingface.co if it is not on disk yet."""
    if folder := on_disk(name_or_folder):
        return folder
    if name_or_folder.startswith(("/", ".", "~")) or name_or_folder.count("/") > 1:
        raise SentinelError(f"The model folder {name_or_folder} does not exist.")
    try:
        with waiting_for(f"the download of {name_or_folder}"):
            return _download(name_or_folder)
    except SentinelError:
        raise
    except Exception as error:  # the hub's client raises its own types and its HTTP library's
        raise SentinelError(
            f"The model {name_or_folder} is not on disk and could not be downloaded "
            f"({_cause(error)}). Check the name, or give the path of a folder in its place "
            "(the settings models.encoder and models.nli, or the demo's --model); "
            f"`hf download {name_or_folder} --local-dir FOLDER` makes one on a machine that "
            "reaches huggingface.co."
        ) from error


def on_disk(name_or_folder: str) -> Path | None:
    """The folder itself, or a whole copy of the named model in the hub's cache."""
    path = Path(os.path.expanduser(name_or_folder))  # noqa: PTH111 (Path's raises on a bad user)
    if path.is_dir():
        return path.resolve()
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, "models--" + name_or_folder.replace("/", "--"))
    try:
        snapshot = repository / "snapshots" / (repository / "refs/main").read_text().strip()
        return snapshot if _is_whole(snapshot) else None
    except (OSError, ValueError, KeyError):
        return None


def _is_whole(snapshot: Path) -> bool:
    """An interrupted download leaves a snapshot with some of its files."""
    index = snapshot / "model.safetensors.index.json"
    if index.exists():
        shards = set(json.loads(index.read_bytes())["weight_map"].values())
        return all((snapshot / shard).exists() for shard in shards)
    return (snapshot / "config.json").exists() and any(
        (snapshot / weights).exists() for weights in ("model.safetensors", "pytorch_model.bin")
    )


def _download(name: str) -> Path:
    """File by file: `snapshot_download` needs the tree listing, which some mirrors lack."""
    from huggingface_hub import hf_hub_download

    files = _list_files(name)
    safe = any(file.endswith(".safetensors") for file in files)
    main, nested = (
        ("model*.safetensors", "*/*.safetensors") if safe else ("pytorch_model*.bin", "*/*.bin")
    )
    files = [file for file in files if not _matches(file, _OTHER_FORMATS)]
    others = [file for file in files if _matches(file, [*_SETTINGS, nested])]
    weights = [file for file in files if _matches(file, [main])]
    # The main weights come last, so a snapshot that has them has everything else.
    for file in [*others, *weights]:
        try:
            hf_hub_download(name, file)
        except Exception as error:
            # A mirror may list a file that no loader reads, and not keep it.
            if file in weights or _status(error) != 404:
                raise
    if folder := on_disk(name):
        return folder
    raise FileNotFoundError("it has no config.json with PyTorch or safetensors weights")


def _matches(file: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(file, pattern) for pattern in patterns)


def _list_files(name: str) -> list[str]:
    """Ask in a thread: the client's own timeouts cover neither DNS nor its retries."""
    from huggingface_hub import model_info

    listing: Future[list[str]] = Future()

    def ask() -> None:
        try:
            listing.set_result([file.rfilename for file in model_info(name).siblings or ()])
        except Exception as error:
            listing.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    return listing.result(_ANSWER_SECONDS)


def _status(error: BaseException) -> int | None:
    """The client wraps a mirror's plain HTTP error in one of its own."""
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return getattr(response, "status_code", None)


def _cause(error: Exception) -> str:
    if status := _status(error):
        return f"HTTP {status}"
    if isinstance(error, TimeoutError):
        return f"no answer in {_ANSWER_SECONDS:.0f} s"
    return str(error).strip().partition("\n")[0][:120] or type(error).__name__
