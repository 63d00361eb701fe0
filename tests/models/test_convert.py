"""A user's own models: tiny random ones, built unlike the defaults."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sentinel.domain.errors import SentinelError
from sentinel.models import ModelOptions, fetch, load_models, store

TEXTS = ["Argentina", "Block 10.0.0.5 at the firewall, then tell the owner of the host."]
LABELS = {0: "ENTAILMENT", 1: "NEUTRAL", 2: "CONTRADICTION"}


def tiny_bert(folder, labels):
    import torch
    from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = BertConfig(**sizes, num_hidden_layers=1, initializer_range=0.2, id2label=labels)
    BertForSequenceClassification(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(fetch(ModelOptions().encoder)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Max pooling that leaves out a prompt, then a projection; NLI labels in another order."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    folder = tmp_path_factory.mktemp("own")
    nli = tiny_bert(folder / "nli", LABELS)
    layers = [
        Transformer(nli),
        Pooling(32, pooling_mode="max", include_prompt=False),
        Dense(32, 12),
    ]
    SentenceTransformer(
        modules=layers, prompts={"query": "the query is: "}, default_prompt_name="query"
    ).save(str(folder / "encoder"), create_model_card=False)
    return ModelOptions(encoder=str(folder / "encoder"), nli=nli)


@pytest.fixture(scope="module")
def converted(own, tmp_path_factory):
    """The models of two starts that raced, beside what a killed converter left behind."""
    runs = []
    run = store._run_converter
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(store, "_run_converter", lambda orders: (runs.append(orders), run(orders)))
        (store.cache_folder() / ".work-abandoned").mkdir(parents=True)
        with ThreadPoolExecutor() as pool:
            models = list(pool.map(load_models, [own, own]))
        return models, runs, store.cache_folder()


def test_an_encoders_own_pooling_prompt_and_projection_are_honoured(own, converted):
    from sentence_transformers import SentenceTransformer

    expected = SentenceTransformer(own.encoder).encode(TEXTS, normalize_embeddings=True)
    assert converted[0][0].embed(TEXTS) == pytest.approx(expected, abs=0.02)


def test_nli_labels_are_put_in_order(own, converted):
    from transformers import pipeline

    pair = {"text": TEXTS[0], "text_pair": TEXTS[1]}
    labelled = pipeline("text-classification", own.nli, top_k=None)(pair)
    expected = [row["score"] for row in sorted(labelled, key=lambda row: row["label"])]
    assert converted[0][0].entail([tuple(TEXTS)])[0] == pytest.approx(expected, abs=0.03)


def test_racing_starts_convert_once_and_leave_nothing_half_made(converted):
    (first, second), runs, cache = converted
    assert len(runs) == 1
    assert (first.embed(TEXTS) == second.embed(TEXTS)).all()
    assert not list(cache.glob(".work-*"))


def test_a_damaged_conversion_says_what_to_delete(own, converted, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    shutil.copytree(converted[2], store.cache_folder())
    damaged, _ = store.prepare(store.sources(own))
    (damaged / store.GRAPH).write_bytes(b"cut")
    with pytest.raises(SentinelError, match=f"{damaged}.*Delete"):
        load_models(own)


def test_a_changed_folder_is_converted_afresh(tmp_path):
    source = store.ModelSource(str(tmp_path), "nli", int8=True)
    (tmp_path / "model.safetensors").touch()
    before = store._folder_name(source)
    os.utime(tmp_path / "model.safetensors", (1, 1))
    assert store._folder_name(source) != before


def test_a_model_that_is_not_for_nli_is_refused_by_name(tmp_path, monkeypatch):
    folder = tiny_bert(tmp_path / "sentiment", {0: "bad", 1: "good"})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(SentinelError, match=r"^models\.nli: .*sentiment.*its labels are"):
        store.prepare([store.ModelSource(folder, "nli", int8=True)])
    assert not list(store.cache_folder().glob("*/"))


def test_a_cache_that_cannot_be_written_says_how_to_move_it(own, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(SentinelError, match="XDG_CACHE_HOME"):
        load_models(own)
