"""`homehark.yaml`: one validated file that every service reads."""

from homehark_shared.config.household import Config
from homehark_shared.config.loading import load_config

__all__ = ["Config", "load_config"]
