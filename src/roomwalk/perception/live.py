"""Fast perception for live agents: from an observation's pictures to its words."""

from dataclasses import replace

from roomwalk.extras import require_extra
from roomwalk.perception.looking import frame_towards
from roomwalk.world.geometry import sector_of
from roomwalk.world.observation import Observation, SeenObject

_WIDEST_SEEN_WHOLE = 90.0


def describe(observation: Observation) -> Observation:
    """Fill from `frames` the captions, objects, room and summary that the caller left empty.

    A sector is covered by a frame that holds its centre, or whose own centre lies in it.
    """
    if not observation.frames:
        return observation
    require_extra("vision", "Describing pictures")
    from roomwalk.perception.fast import CAMERAS, VIEW_SIZE, describe_views, image_encoder
    from roomwalk.perception.frames import decode, squeezed, view_towards
    from roomwalk.perception.text import sentence
    from roomwalk.perception.vocabulary import bare

    frames, front = observation.frames, sector_of(observation.heading)
    pixels = {frame: decode(frame, frames) for frame in frames}
    centred_in = {sector_of(observation.heading + frame.heading): frame for frame in frames}
    # A narrow frame is embedded whole, once, however many sectors it serves.
    views, view_of_sector = {}, {}
    for index, camera in enumerate(CAMERAS[front:] + CAMERAS[:front]):
        centre = camera.heading - observation.heading
        if frame := frame_towards(frames, centre) or centred_in.get(sector_of(camera.heading)):
            key = view_of_sector[index] = (frame, index if frame.fov > _WIDEST_SEEN_WHOLE else None)
            if frame.fov > _WIDEST_SEEN_WHOLE:
                views[key] = view_towards(frame, pixels[frame], replace(camera, heading=centre))
            else:
                views[key] = squeezed(pixels[frame], VIEW_SIZE)
    place, described = describe_views(image_encoder("auto").embed(list(views.values())))
    by_view = dict(zip(views, described, strict=True))
    seen = {index: by_view[key] for index, key in view_of_sector.items()}
    sectors = tuple(
        replace(
            sector,
            caption=sector.caption or sentence(seen[index].phrase()),
            objects=sector.objects or tuple(SeenObject(bare(n), None) for n in seen[index].things),
            seen=True,
        )
        if index in seen
        else replace(sector, seen=bool(sector.caption or sector.objects))
        for index, sector in enumerate(observation.sectors)
    )
    candidates = tuple(
        replace(way, caption=seen[way.sector].phrase())
        if way.sector in seen and not (way.caption or observation.sectors[way.sector].caption)
        else way
        for way in observation.candidates
    )
    return replace(
        observation,
        summary=observation.summary or place.summary(observation.title),
        room=observation.room or bare(place.room),
        sectors=sectors,
        candidates=candidates,
    )
