"""Runs one converted model with ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from sentinel.domain.errors import SentinelError
from sentinel.models.store import GRAPH, MANIFEST, TOKENIZER, Manifest

INPUTS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
"""A graph's possible inputs, and the attribute of an encoding that fills each."""

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_BATCH_TOKENS = {"cpu": 256, "cuda": 8192}
"""On a CPU, larger batches leave its cache and get slower."""
_SPARE_TOKENS = {"cpu": 16, "cuda": 2048}
"""The padding that costs as much as one more call."""


def check_device(device: str) -> None:
    if _PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise SentinelError(
            f"models.device is {device}, which this build of ONNX Runtime lacks. "
            "Install onnxruntime-gpu in place of onnxruntime."
        )


class Graph:
    def __init__(self, folder: Path, device: str = "cpu", threads: int = 1) -> None:
        # A tokenizer's thread pool costs more than it saves on a handful of texts.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.enable_mem_pattern = False  # it keeps a plan for every shape of input
        settings.log_severity_level = 4
        try:
            self.manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                folder / GRAPH, settings, providers=[_PROVIDERS[device]]
            )
        except Exception as error:  # both libraries raise bare Exceptions
            raise SentinelError(
                f"The converted model in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder to have it made again."
            ) from error
        if _PROVIDERS[device] not in self._session.get_providers():  # it falls back silently
            raise SentinelError(f"models.device is {device}, but no such device could be opened.")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.manifest.max_tokens)
        self._device = device
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(self, encodings: Sequence[Encoding]) -> NDArray[np.float32]:
        """One row for each encoding, of which there must be at least one."""
        rows: dict[int, NDArray[np.float32]] = {}
        for batch in self._batches([len(encoding) for encoding in encodings]):
            feed = {
                name: self._padded(name, [encodings[i] for i in batch]) for name in self._inputs
            }
            rows.update(zip(batch, self._session.run(None, feed)[0], strict=True))
        return np.stack([rows[index] for index in range(len(encodings))])

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Indices grouped by length, shortest first, so that little work goes on padding."""
        batch: list[int] = []
        tokens = 0
        for index in sorted(range(len(lengths)), key=lengths.__getitem__):
            padded = lengths[index] * (len(batch) + 1)
            padding = padded - tokens - lengths[index]
            if batch and (
                padded > _BATCH_TOKENS[self._device] or padding > _SPARE_TOKENS[self._device]
            ):
                yield batch
                batch, tokens = [], 0
            batch.append(index)
            tokens += lengths[index]
        yield batch

    def _padded(self, name: str, batch: list[Encoding]) -> NDArray[np.int64]:
        filler = self.manifest.pad_id if name == "input_ids" else 0
        array = np.full((len(batch), len(batch[-1])), filler, np.int64)
        for row, encoding in zip(array, batch, strict=True):
            row[: len(encoding)] = getattr(encoding, INPUTS[name])
        return array
