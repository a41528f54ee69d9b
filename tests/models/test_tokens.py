import pytest

from siftwell.models.calibration import pairs
from siftwell.models.hub import converted
from siftwell.models.tokens import _any_kind, load_tokenizer
from siftwell.settings.models import ModelSettings
from tests.conftest import MODEL_FOLDER

OTHERS = ["베를린의 인구는?", "奥拉大桥全长1500米。", " Größe:\t５０ µg,  ﬁne\nМост ", "𝄞𓀀 and", "", "long " * 200]


@pytest.mark.parametrize("setting", ["entailer", "multilingual_reranker"])
def test_sentencepiece_gives_the_ids_of_the_model_s_own_tokenizer(setting):
    folder = converted(getattr(ModelSettings(), setting), "classes", MODEL_FOLDER, lambda _: None)
    assert (folder / "pieces.model").exists()
    ours, theirs = load_tokenizer(folder, 64), _any_kind(folder, 64)
    for question, passages in [*pairs(), ("why", OTHERS), ("long " * 100, OTHERS[:2])]:
        for texts in (*([text] for text in passages), *([question, text] for text in passages)):
            assert ours(texts) == theirs(texts)
    separator = ours([""]).ids[-1]
    assert ours(["[SEP] </s>", "long " * 200]).ids.count(separator) == ours(["a", "b"]).ids.count(separator)
    assert len(ours(["long " * 200] * 2).ids) == 64
