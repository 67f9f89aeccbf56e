"""Training on the command line keeps the household's model that it replaces."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from homehark_shared.errors import HomeharkError


@contextmanager
def replacing(models: Path, name: str) -> Iterator[None]:
    """The old model goes where the dashboard's Go back finds it, or is put back if training fails."""
    from homehark_classify.store import SHIPPED
    from homehark_shared.config import Config

    models = models.resolve()
    household, in_use = Config(data_dir=models.parent), models / name
    if models != household.models_dir or models == SHIPPED.resolve() or not in_use.is_dir():
        yield
        return
    previous = household.previous_dir / name
    try:
        with TemporaryDirectory(dir=household.data_dir) as scratch:
            old = shutil.copytree(in_use, Path(scratch, "old"))
            try:
                yield
            except BaseException:
                shutil.copytree(old, in_use, dirs_exist_ok=True)
                raise
            shutil.rmtree(previous, ignore_errors=True)
            previous.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(old, previous)
    except OSError as error:
        raise HomeharkError(f"cannot replace the model in {in_use}: {error}") from error
    print(f"The model before it is kept in {previous}.")
