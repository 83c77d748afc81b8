import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.nn.modules.module import register_module_forward_hook

from roomwalk.errors import InputError
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.perception.tina.answering import DEFAULT_ANSWERER, load_answerer
from roomwalk.perception.tina.detection import DepthModel, Segmenter
from roomwalk.perception.tina.loading import remember_last_call
from roomwalk.perception.tina.models import TinaModels
from roomwalk.perception.tina.vision_language import VisionLanguageModel
from roomwalk.tours.camera import Camera
from roomwalk.tours.photos import to_jpeg
from roomwalk.tours.sphere import cut_view, read_sphere
from roomwalk.world.observation import UPRIGHT, Panorama
from tests.perception import tiny_models
from tests.tours import synthetic

VIEW = np.zeros((48, 64, 3), np.uint8)


@pytest.fixture
def living_room(images):
    sphere = read_sphere(Panorama((images / "visit360" / "panorama" / "entree_domus.jpg",)))
    bearings = {"kitchen": (-15, 0), "sofa": (135, -30)}
    return {k: cut_view(sphere, UPRIGHT, Camera(*at, 384, 384)) for k, at in bearings.items()}


def test_blip_answers_about_real_photos_from_two_threads(living_room, downloaded):
    downloaded(DEFAULT_ANSWERER.removeprefix("hf/"))
    answerer = load_answerer(DEFAULT_ANSWERER)
    questions = ["What room is this?", "Is there a sofa?"]
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(
            lambda view: answerer.answer(to_jpeg(view), questions), living_room.values()
        )
    assert list(answers) == [["kitchen", "no"], ["living room", "yes"]]


def test_smolvlm_captions_and_answers_about_a_real_photo(living_room, downloaded):
    settings = PerceptionSettings()
    downloaded(settings.captioner.removeprefix("hf/"))
    model = TinaModels(settings).captioner
    (caption,) = model.caption([living_room["kitchen"]], 8)
    (answer,) = model.answer(to_jpeg(living_room["sofa"]), ["What colour is the sofa <image>?"])
    assert "kitchen" in caption
    assert "blue" in answer.lower()


@pytest.mark.parametrize("make", [tiny_models.blip, tiny_models.blip2])
def test_a_captioner_gives_only_what_follows_its_prompt(make, tmp_path):
    model = VisionLanguageModel(f"hf/{make(tmp_path)}", "cpu")
    assert model.caption([VIEW, VIEW], 2) == ["sofa sofa"] * 2


def test_blip2_answers_several_questions_from_one_look(tmp_path):
    answerer, run = load_answerer(tiny_models.blip2(tmp_path)), []
    with register_module_forward_hook(lambda module, *_: run.append(type(module))):
        answers = answerer.answer(to_jpeg(VIEW), ["A photo?", "A sofa?"])
    assert [set(answer.split()) for answer in answers] == [{"sofa"}] * 2
    assert run.count(torch.nn.Conv2d) == 1


def test_a_captioner_is_refused_as_an_answerer(tmp_path):
    with pytest.raises(InputError, match="lacks the weights of a BlipForQuestionAnswering"):
        load_answerer(tiny_models.blip(tmp_path))


@pytest.mark.parametrize(("sees_objects", "count"), [(True, 3), (False, 0)])
def test_mask2former_gives_masks_the_size_of_the_view(sees_objects, count, tmp_path):
    masks = Segmenter(tiny_models.mask2former(tmp_path, sees_objects), "cpu").segment(VIEW)
    assert [(mask.shape, mask.all()) for mask in masks] == [((48, 64), True)] * count


@pytest.mark.usefixtures("discs_are_detected")
def test_the_papers_models_perceive_a_room_and_z_depth_becomes_range(perceive, tmp_path):
    synthetic.save_panorama(tmp_path / "a.png", {"red": (90 + 12, 0)})
    tour = synthetic.save_tour(tmp_path / "room.yaml", {"a": {"photo": "a.png"}})
    result = perceive(
        tour,
        "preset=paper",
        f"captioner={tiny_models.blip2(tmp_path / 'captioner')}",
        f"segmenter={tiny_models.mask2former(tmp_path / 'segmenter')}",
        f"depth_model={tiny_models.depth_anything(tmp_path / 'depth')}",
        "caption_tokens=1",
        flags=["--model", "openai/writer"],
    )
    assert result.status == 0
    chair = json.loads((tmp_path / "out" / "objects_list" / "room.json").read_text())["a"][2][
        "chair"
    ]
    assert chair["centre_distance"] == pytest.approx(2 / math.cos(math.radians(12)), abs=0.015)
    assert (chair["distance_from"], chair["estimated"]) == ("depth_model", True)


def test_a_depth_model_with_no_scale_is_refused(tmp_path):
    with pytest.raises(InputError, match="not known to give metres"):
        DepthModel(tiny_models.depth_anything(tmp_path, "relative"), "cpu")


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        load_answerer(f"hf/{tmp_path}")


def test_a_module_is_run_again_only_for_other_tensors():
    given = []

    class Doubler(torch.nn.Module):
        def forward(self, values):
            given.append(values.item())
            return values * 2

    remember_last_call(doubler := Doubler())
    assert [doubler(torch.tensor(value)).item() for value in (1, 1, 2, 1)] == [2, 2, 4, 2]
    assert given == [1, 2, 1]
