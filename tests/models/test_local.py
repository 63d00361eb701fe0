"""The default models, as converted."""

import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from sentinel.domain.errors import SentinelError
from sentinel.models import ModelOptions, fetch, load_models
from sentinel.models.chunks import MOST_CHUNKS, windows

TEXTS = [
    "Argentina",
    "Block 10.0.0.5 at the firewall.",
    "Die Datei ist nicht sicher. 这个文件不安全。",
    "The host contacted a known command server every five minutes for two days. " * 8,
]
PAIRS = [
    ("This file is safe to run.", "This file is not safe to run."),
    ("George Eliot wrote the novel Middlemarch.", "George Eliot wrote a novel."),
    ("A man is eating.", "The man is eating soup in Paris with his sister."),
]


def test_vectors_match_sentence_transformers(uncached):
    from sentence_transformers import SentenceTransformer

    original = SentenceTransformer(str(fetch(ModelOptions().encoder)), device="cpu")
    vectors = uncached.embed(TEXTS)
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors * original.encode(TEXTS)).sum(axis=1).min() > 0.99


def test_rows_are_contradiction_entailment_neutral(uncached):
    rows = uncached.entail(PAIRS)
    assert rows.argmax(axis=1).tolist() == [0, 1, 2]
    assert rows.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_a_result_does_not_depend_on_its_batch(uncached):
    texts = [text for pair in PAIRS for text in pair] + TEXTS
    alone = np.concatenate([uncached.embed([text]) for text in texts])
    assert (uncached.embed(texts) * alone).sum(axis=1).min() > 0.9995
    alone = np.concatenate([uncached.entail([pair]) for pair in PAIRS])
    assert uncached.entail(PAIRS) == pytest.approx(alone, abs=0.005)


def test_text_past_the_models_window_counts(uncached):
    start = "The audit went through every server in the building, one by one. " * 25
    cats, tax = "Cats purr and chase mice. " * 30, "Income tax is due in April. " * 30
    long_cats, long_tax, only_cats = uncached.embed([start + cats, start + tax, cats])
    assert long_cats @ only_cats > long_tax @ only_cats + 0.2


def test_a_huge_text_is_read_from_end_to_end_in_a_bounded_number_of_pieces():
    pieces = windows("first " + "word " * 200_000 + "last")
    assert len(pieces) == MOST_CHUNKS
    assert pieces[0].startswith("first")
    assert pieces[-1].endswith("last")
    assert "".join(windows("word " * 2000)) == "word " * 2000


@pytest.mark.parametrize("text", ["", "\ud83d", "\x00", "!?" * 500_000], ids=lambda t: ascii(t[:2]))
def test_odd_text_gives_numbers(uncached, text):
    assert np.linalg.norm(uncached.embed([text])) == pytest.approx(1, abs=1e-5)
    assert uncached.entail([(text, text)]).sum() == pytest.approx(1, abs=1e-5)


def test_no_input_gives_no_rows(uncached):
    assert uncached.embed([]).shape == (0, 384)
    assert uncached.entail([]).shape == (0, 3)


def test_an_english_nli_model_has_no_opinion_on_other_scripts(uncached):
    rows = uncached.entail(
        [
            ("这个文件是安全的。", "这个文件不安全。"),
            ("Ce fichier est sûr.", "Ce fichier n'est pas sûr."),
            ("Этот файл безопасен.", "This file is safe."),
            ("The file from 北京 is safe.", "The file from 北京 is not safe."),
        ]
    )
    assert rows[[0, 2]].tolist() == [[0, 0, 1]] * 2
    assert rows[[1, 3], 0].min() > 0.8


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is installed"
)
def test_a_missing_gpu_is_an_error_and_not_a_silent_fallback():
    with pytest.raises(SentinelError, match=r"models\.device.*onnxruntime-gpu"):
        load_models(ModelOptions(device="cuda"))


def test_the_proxys_import_loads_no_model_library():
    heavy = "{'torch', 'onnxruntime', 'tokenizers', 'huggingface_hub'}"
    code = f"import sys, sentinel.models; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
