"""The pixels of a box that belong to its object."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from roomwalk.perception.photos import Pixels
from roomwalk.perception.sightings import Box

Mask = NDArray[np.bool_]
MaskSource = Literal["segmenter", "grabcut", "box"]

_LEAST_IOU = 0.5
_GRABCUT_SIDE = 128
_GRABCUT_ROUNDS = 3
_LEAST_FILL = 0.05


def masks_for(
    view: Pixels, boxes: Sequence[Box], offered: Sequence[Mask] = ()
) -> list[tuple[Mask, MaskSource]]:
    """For each box, box ∩ mask. GrabCut serves the boxes that no offered mask matches."""
    matches = _match_by_iou(boxes, [mask for mask in offered if mask.any()])
    masks: list[tuple[Mask, MaskSource]] = []
    for index, box in enumerate(boxes):
        in_box = np.zeros(view.shape[:2], bool)
        in_box[box.window] = True
        mask = in_box & (matches[index] if index in matches else _grabcut(view, box))
        if mask.sum() < _LEAST_FILL * box.area:
            masks.append((in_box, "box"))
        else:
            masks.append((mask, "segmenter" if index in matches else "grabcut"))
    return masks


def _match_by_iou(boxes: Sequence[Box], masks: Sequence[Mask]) -> dict[int, Mask]:
    # Against the mask's own box: the pixels of a chair fill too little of any box to match.
    outlines = [_box_of(mask) for mask in masks]
    ious = np.array([box.iou(outline) for box in boxes for outline in outlines])
    ious = np.where(ious >= _LEAST_IOU, ious, 0).reshape(len(boxes), len(masks))
    pairs = zip(*linear_sum_assignment(ious, maximize=True), strict=True)
    return {int(box): masks[int(mask)] for box, mask in pairs if ious[box, mask]}


def _box_of(mask: Mask) -> Box:
    rows, columns = np.nonzero(mask)
    return Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)


def _grabcut(view: Pixels, box: Box) -> Mask:
    """Rother et al., 2004, on a small copy of the box and its surroundings."""
    height, width = view.shape[:2]
    margin = max(8, (box.right - box.left) // 4, (box.bottom - box.top) // 4)
    around = Box.around(
        box.left - margin, box.top - margin, box.right + margin, box.bottom + margin, height, width
    )
    crop = view[around.window]
    labels = np.full((height, width), cv2.GC_BGD, np.uint8)
    labels[box.window] = cv2.GC_PR_FGD
    scale = min(1.0, _GRABCUT_SIDE / max(crop.shape))
    size = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
    small = cv2.resize(labels[around.window], size, interpolation=cv2.INTER_NEAREST_EXACT)
    mask = np.zeros((height, width), bool)
    # It fits five colours to each side, so it needs five pixels of each.
    if min((small == cv2.GC_BGD).sum(), (small == cv2.GC_PR_FGD).sum()) < 5:
        return mask
    cv2.setRNGSeed(0)
    small, _, _ = cv2.grabCut(
        cv2.resize(crop, size, interpolation=cv2.INTER_AREA),
        small,
        (0, 0, *size),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        _GRABCUT_ROUNDS,
        cv2.GC_INIT_WITH_MASK,
    )
    enlarged = cv2.resize(small, crop.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    mask[around.window] = enlarged == cv2.GC_PR_FGD
    return mask
