"""`homehark init`: a commented config and a household key."""

import secrets
from importlib.resources import files

from homehark.options import DEFAULT_CONFIG, ConfigPath
from homehark_shared.errors import HomeharkError
from homehark_shared.private import write_private


def init(config: ConfigPath = DEFAULT_CONFIG) -> None:
    """Write a commented config to start from, and the household key. Nothing is ever overwritten."""
    from homehark_shared.config import load_config
    from homehark_shared.key import create_key

    text = files("homehark").joinpath("first-config.yaml").read_text("utf-8")
    try:
        write_private(config, text.replace("NEW_TOKEN", secrets.token_hex(16)).encode())
        print(f"Wrote {config}.")
    except FileExistsError:
        print(f"{config} is already there, and is left as it is.")
    except OSError as error:
        raise HomeharkError(f"cannot write {config}: {error.strerror}") from error
    household = load_config(config)
    create_key(household)
    if not household.key:
        print(f"The household key is in {household.data_dir / 'key'}; every service needs the same one.")
    option = "" if config == DEFAULT_CONFIG else f" -c {config}"
    print(f"Name your rooms and wearers in the config, then: homehark doctor{option} && homehark run{option}")
