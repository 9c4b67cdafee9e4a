from tests.llm.support import add, change, failure, logged
from tests.support.provider import outage
from tests.support.servers import Answer


def answer(*embeddings, indexes=None):
    items = zip(indexes or [None] * len(embeddings), embeddings, strict=True)
    return Answer({"data": [{"index": index, "embedding": vector} for index, vector in items]})


def test_texts_go_in_the_models_batches_and_come_back_in_order(vectors, embedding_model, provider):
    provider.vector = lambda text: [float(text), 1]
    texts = [str(number) for number in range(23)]
    assert vectors(texts) == [[number, 1] for number in range(23)]
    change(embedding_model, embedding_batch_size=100)
    assert (len(vectors(texts, model="vectors")), vectors([])) == (23, [])
    assert (
        [len(batch) for batch in provider.embedded]
        == logged(embedding_model, "total_tokens")
        == [10, 10, 3, 23]
    )


def test_vectors_are_placed_by_their_indexes(vectors, embedding_model, provider):
    provider.embed_reply(
        answer([2], [1], indexes=[1, 0]), answer([2], [1], indexes=[1, None]), answer([1], [2])
    )
    assert [vectors(), vectors(), vectors()] == [[[1], [2]]] * 3
    assert logged(embedding_model, "source") == ["ESTIMATED"] * 3


def test_vectors_that_cannot_be_right_are_refused(vectors, embedding_model, provider):
    for wrong, cause in [
        (answer([1]), "1 vectors for 2 texts"),
        (answer([1], [1, 2]), "different dimensions: 1, 2"),
        (answer([], []), "empty"),
        (answer([1], ["inf"]), "finite"),
        (answer([1], [float("nan")]), "NaN"),
        (answer([1], [2], indexes=[1, 1]), "indexes"),
    ]:
        provider.embed_reply(wrong)
        error = failure(vectors)
        assert (error.code, cause in error.message) == ("MODEL_REPLY_INVALID", True), error.message
    change(embedding_model, embedding_batch_size=1)
    provider.embed_reply(answer([1]), answer([1, 2]))
    assert "different dimensions" in failure(vectors).message


def test_an_empty_text_is_named_before_any_request(vectors, embedding_model, provider):
    assert "Text 12 is empty" in failure(vectors, texts=["a"] * 11 + [" "]).message
    assert provider.requests == []


def test_an_outage_is_retried_but_never_on_another_model(vectors, embedding_model, provider):
    add(embedding_model, "spare", kind="embedding")
    provider.embed_reply(*outage(), Answer(status=503))
    assert failure(vectors).retryable
    assert len(vectors()) == 2
    assert logged(embedding_model, "model_name") == ["vectors"] * 5


def test_a_batch_of_long_vectors_may_exceed_the_size_of_a_value(vectors, embedding_model, settings):
    settings.AGENT_MAX_VALUE_BYTES = 100
    assert len(vectors()[1]) == 64
