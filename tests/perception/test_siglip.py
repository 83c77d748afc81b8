"""Our pass through SigLIP's picture side, against transformers' own."""

import numpy as np
import pytest
import torch
from transformers import SiglipVisionModel

from roomwalk.encoders.siglip import SIGLIP
from roomwalk.perception import fast, siglip
from roomwalk.tours.sphere import cut_view, read_sphere
from roomwalk.world.observation import UPRIGHT, Panorama


@torch.inference_mode()
def test_the_view_and_its_windows_are_embedded_as_transformers_does(images, downloaded):
    model = SiglipVisionModel.from_pretrained(downloaded(SIGLIP))
    photo = Panorama((images / "visit360/panorama/entree_domus.jpg",))
    view = cut_view(read_sphere(photo, fast.SPHERE_WIDTH), UPRIGHT, fast.CAMERAS[3])
    seen = model(pixel_values=torch.tensor(view).permute(2, 0, 1)[None] / 127.5 - 1)
    patches = seen.last_hidden_state.unflatten(1, (14, 14))
    windows = [
        model.head(patches[:, top : top + 6, left : left + 6].flatten(1, 2))
        for top in (0, 4, 8)
        for left in (0, 4, 8)
    ]
    expected = torch.nn.functional.normalize(torch.cat([seen.pooler_output, *windows])).numpy()

    assert siglip.ImageEncoder("cpu", exact=True).embed([view])[0] == pytest.approx(
        expected, abs=1e-4
    )
    black, embedded = fast.image_encoder("cpu").embed([np.zeros_like(view), view])
    assert (embedded * expected).sum(axis=-1).min() > 0.985
    assert np.isfinite(black).all()


@pytest.mark.skipif(not siglip._has_int8_kernels(), reason="this CPU has no 8-bit kernels")
@pytest.mark.parametrize("zero_level", [16, 128])
def test_the_largest_products_do_not_overflow_and_a_large_row_blurs_no_other(zero_level):
    weight, bias = torch.tensor([[1.0], [-1.0]]).expand(2, 64), torch.tensor([0.5, 0.0])
    inputs = torch.tensor([[1000.0], [0.01], [-2.0], [0.0]]).expand(4, 64)
    outputs = siglip._Int8Linear(weight, bias, zero_level)(inputs)
    assert outputs.numpy() == pytest.approx((inputs @ weight.T + bias).numpy(), rel=1e-3)
