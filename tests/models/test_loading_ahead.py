from siftwell.models import registry
from siftwell.settings.models import ModelSettings
from tests.conftest import MODEL_FOLDER


def test_models_that_are_at_hand_are_loaded_and_no_other_is_fetched(models, tmp_path, monkeypatch):
    models.embedder(), models.reranker()
    loaded, keep = [], registry.loaded
    monkeypatch.setattr(registry, "loaded", lambda key, load, _: loaded.append(key) or keep(key, load))
    registry.load_ahead(ModelSettings(model_folder=tmp_path), "en").join()
    assert loaded == list(tmp_path.iterdir()) == []
    registry.load_ahead(ModelSettings(model_folder=MODEL_FOLDER), "en").join()
    assert len(set(loaded)) == 2
