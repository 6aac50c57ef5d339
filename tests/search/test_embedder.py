import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.search import model
from recall.search.batching import embed_all
from recall.search.embedder import Embedder
from recall.search.vectors import dequantize

TEXTS = [
    "The invoice worker deadlocks when Redis restarts.",
    "Run `make migrate` before src/orderQueue.ts is built, or TS2307 follows.",
    "缓存失效时请重启服务 🚀 café",
    "retry " * 100,
]


@pytest.fixture(scope="module")
def embedder():
    return Embedder()


def test_vectors_are_those_of_fastembed(embedder):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    source = ModelSource(hf=model.REPOSITORY)
    TextEmbedding.add_custom_model(
        "reference", PoolingType.MEAN, True, source, model.DIMENSIONS, model.WEIGHTS
    )
    reference = TextEmbedding("reference", specific_model_path=str(model.model_folder()), threads=1)
    for text, expected in zip(TEXTS, reference.embed(TEXTS, batch_size=1), strict=True):
        np.testing.assert_allclose(embedder.embed(text).vector, expected, atol=1e-5)


def test_each_token_has_a_unit_vector(embedder):
    embedding = embedder.embed(TEXTS[0], max_tokens=6)
    assert embedding.token_ids.tolist() == embedder.tokenize(TEXTS[0])[:4]
    np.testing.assert_allclose(np.linalg.norm(embedding.token_vectors, axis=1), [1] * 4, rtol=1e-5)


def test_stored_vectors_from_batches_stay_close_to_single_ones(embedder):
    texts = [f"{TEXTS[number % 3]} {'again ' * number}" for number in range(30)]
    packed = embed_all(embedder, texts, lambda: None)
    for text in texts[::5]:
        assert dequantize(packed[text].vector)[0] @ embedder.embed(text).vector > 0.98


@given(st.text(st.characters(), max_size=30) | st.sampled_from(["[PAD] [SEP]", "\ud800", "\0"]))
def test_any_text_gives_a_unit_vector(embedder, text):
    assert np.linalg.norm(embedder.embed(text, max_tokens=12).vector) == pytest.approx(1, abs=1e-4)


def test_the_optimised_copy_gives_the_same_vectors_and_is_mended(scratch, monkeypatch):
    download, cache = model.model_folder().parents[1], scratch / "models"
    cache.mkdir()
    (cache / download.name).symlink_to(download)
    monkeypatch.setenv("RECALL_MODEL_DIR", str(cache))
    expected = Embedder().embed(TEXTS[0]).vector
    assert list(cache.iterdir()) == [cache / download.name]

    np.testing.assert_array_equal(Embedder(may_write=True).embed(TEXTS[0]).vector, expected)
    [weights] = cache.glob("optimised-*/weights")
    weights.write_bytes(bytes(1000))
    np.testing.assert_array_equal(Embedder(may_write=True).embed(TEXTS[0]).vector, expected)
    assert weights.stat().st_size > 1000
