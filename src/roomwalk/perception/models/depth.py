"""Metres from one picture, by a metric Depth Anything model (Yang et al., 2024)."""

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForDepthEstimation

from roomwalk.errors import InputError
from roomwalk.perception.models.local import LocalModel
from roomwalk.perception.photos import Pixels


class DepthModel:
    def __init__(self, name: str, device: str) -> None:
        self._local = LocalModel(AutoModelForDepthEstimation, name, device, "float32")
        if getattr(self._local.model.config, "depth_estimation_type", None) != "metric":
            raise InputError(
                f"Setting depth_model={name!r}: this model is not known to give metres. "
                "Use a Depth Anything model with Metric in its name."
            )

    def z_depth(self, view: Pixels) -> NDArray[np.float32]:
        """Metres along the camera's axis."""
        with torch.inference_mode():
            outputs = self._local.model(**self._local.inputs(images=[view]))
        (result,) = self._local.processor.post_process_depth_estimation(outputs, [view.shape[:2]])
        return np.asarray(result["predicted_depth"].cpu(), np.float32)
