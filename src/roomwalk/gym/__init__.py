"""R2R as a Gymnasium environment. Importing this registers `roomwalk/R2R-v0`."""

from roomwalk.errors import how_to_add

try:
    import gymnasium
except ImportError:
    raise ImportError(f"roomwalk.gym needs the gym extra. {how_to_add('gym')}") from None

from roomwalk.gym.env import RoomwalkEnv

__all__ = ["RoomwalkEnv"]

gymnasium.register("roomwalk/R2R-v0", entry_point="roomwalk.gym:RoomwalkEnv")
