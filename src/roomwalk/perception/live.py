"""Fast perception for live agents: from an observation's pictures to its words."""

from dataclasses import replace

from roomwalk.extras import require_extra
from roomwalk.world.geometry import SECTOR_COUNT, sector_of
from roomwalk.world.observation import Observation, SeenObject


def describe(observation: Observation) -> Observation:
    """Fill from `frames` the captions, objects, room and summary that the caller left empty."""
    if not observation.frames:
        return observation
    require_extra("vision", "Describing pictures")
    from roomwalk.perception.fast import describe_views, image_encoder, views_of_frames
    from roomwalk.perception.text import sentence
    from roomwalk.perception.vocabulary import bare

    views, view_of_sector = views_of_frames(observation.frames, observation.heading)
    place, described = describe_views(image_encoder("auto").embed(views))
    front = sector_of(observation.heading)
    seen = {
        (sector - front) % SECTOR_COUNT: described[view] for sector, view in view_of_sector.items()
    }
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
