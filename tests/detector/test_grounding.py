import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.detector import photo_auc, plain_embeddings
from detector import Detector
from navcore.formats.scenes import SceneFolder
from navcore.images import ImageFile
from navcore.scenes import Labels
from navcore.tasks import Task
from navmodels.grounding.labels import labelled_sight
from navmodels.grounding.names import OBJECT_NAMES, ROOM_NAMES
from navmodels.grounding.pixels import cut_views
from navmodels.grounding.siglip import load_open_clip
from navmodels.language.landmarks import LANDMARKS

COMPASS = Path(__file__).parents[1] / "data/compass"


@pytest.fixture(scope="module")
def compass():
    scene = SceneFolder(COMPASS)["compass"]
    return scene, Task("t", "t", "compass", ("a", scene.neighbours("a")[0]), 0.0, "Walk past the harp and stop.")


def test_the_fast_encoder_and_the_shipped_names_agree_with_plain_open_clip(default_detector, compass):
    pixels, model = default_detector.grounder.pixels, load_open_clip()
    encoder, views = pixels.encoder, cut_views(compass[0].panoramas["a"], 224)[:2]
    assert (encoder.embed_views(views)[:, 0] * plain_embeddings(model, views)).sum(1).min() >= 0.99
    assert encoder.scale == pytest.approx(model.logit_scale.exp().item(), abs=0.01)
    assert encoder.bias == pytest.approx(model.logit_bias.item(), abs=0.01)
    tokens = torch.tensor([encoder._tokenizer.encode("a photo of a piano.").ids])
    plain = model.encode_text(tokens, True)[0].numpy()
    assert min(encoder.embed_text("a photo of a piano.") @ plain, pixels.embed(("piano",))[0].numpy() @ plain) > 0.995
    assert {f"a photo of a {name}." for name in (*ROOM_NAMES, *OBJECT_NAMES, *LANDMARKS)} == pixels._listed.keys()


def test_clip_tells_present_from_absent_rooms_and_objects_in_real_photos(default_detector, real_data):
    assert photo_auc(default_detector.grounder.pixels, real_data / "photos")["all"] >= 0.9


def test_pixels_win_over_labels_and_only_the_routes_views_are_embedded_once(default_detector, compass, monkeypatch):
    scene, task = compass
    scenes, reports = {"compass": replace(scene, labels={"a": Labels("kitchen")})}, []
    (first,) = default_detector.annotate([task], scenes, lambda *report: reports.append(report))
    assert first.evidence == "pixels"
    assert ("Embedding views", 2, 2) in reports
    monkeypatch.setattr("navmodels.grounding.siglip.load_open_clip", lambda: pytest.fail("CLIP was loaded again"))
    assert Detector.load(cache=default_detector.grounder.pixels.cache).annotate([task], scenes) == [first]


def test_a_damaged_cache_entry_is_computed_again(tmp_path):
    from navmodels.grounding.cache import cached

    cached(tmp_path, "key", lambda: np.ones(900))
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:200])
    assert cached(tmp_path, "key", lambda: np.full(900, 2.0)).sum() == 1800


def test_a_missing_image_fails_its_task_by_name_and_no_other(default_detector, compass, flat, through_flat, tmp_path):
    scene, task = compass
    lost = replace(scene.panoramas["a"], files=(ImageFile(tmp_path / "lost.jpg"),))
    scenes = {"compass": replace(scene, panoramas={**scene.panoramas, "a": lost}), "flat": flat}
    bad, good = default_detector.annotate([task, through_flat("Turn right.")], scenes)
    assert "lost.jpg: cannot be read" in bad.error
    assert good.spans


def test_weights_that_cannot_be_downloaded_give_one_plain_message(tmp_path):
    script = "from navmodels.grounding.siglip import load_open_clip; load_open_clip()"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", script], env=offline, capture_output=True, text=True, cwd=COMPASS.parents[2]
    )
    assert "EncoderUnavailable: the CLIP weights" in result.stderr.splitlines()[-1]


def test_labels_ground_synonyms_relatives_and_unknown_words():
    sight = labelled_sight(Labels("foyer", ("chair sofa", "dining table", "golden harp")), ["harps", "drum"])
    named = dict(zip([*LANDMARKS, "harps", "drum"], sight.presence[0].tolist(), strict=True))
    expected = {"entryway": 1, "couch": 1, "table": 1, "coffee table": 0.5, "harps": 1, "drum": 0, "kitchen": 0}
    assert {name: named[name] for name in expected} == expected
