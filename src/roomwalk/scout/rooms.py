"""The types of room that the scout tells apart. Their order is part of the weights' format."""

ROOMS = {
    "bathroom": ("washroom", "restroom", "toilet room", "powder room", "loo", "wc"),
    "bedroom": (),
    "closet": ("dressing room", "walk-in closet", "wardrobe"),
    "dining room": ("dining area",),
    "entryway": ("foyer", "lobby", "entrance hall", "entrance"),
    "living room": ("lounge", "family room", "sitting room", "tv room"),
    "garage": (),
    "hallway": ("hall", "corridor", "landing"),
    "library": (),
    "laundry room": ("utility room", "laundry", "mudroom"),
    "kitchen": (),
    "meeting room": ("conference room", "classroom"),
    "office": ("study",),
    "terrace": ("porch", "patio", "deck", "garden", "outside"),
    "balcony": (),
    "game room": ("rec room", "playroom"),
    "stairs": ("staircase", "stairway", "steps"),
    "gym": ("workout room", "exercise room"),
    "spa": ("sauna",),
    "": (),
}
"""Each with its other names. The last is any other room."""
