"""R2R as a Gymnasium environment. Importing this registers `roomwalk/R2R-v0`."""

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "roomwalk.gym needs the gym extra. Install it with: pip install 'roomwalk[gym]'"
    ) from None

from roomwalk.gym.environment import RoomwalkEnv

__all__ = ["RoomwalkEnv"]

gymnasium.register("roomwalk/R2R-v0", entry_point="roomwalk.gym:RoomwalkEnv")
