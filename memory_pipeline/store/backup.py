"""`backup`: the log and the configuration, which are all that a home can't rebuild."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from memory_pipeline.errors import BadInput, HomeError
from memory_pipeline.store.encryption import key_path
from memory_pipeline.store.home import Home
from memory_pipeline.store.permissions import restrict


@dataclass(frozen=True, slots=True, kw_only=True)
class Backup:
    path: str  # a home of its own: to restore, use it as the home and run
    files: list[str]
    key_left_out: str | None  # the key without which the private messages can't be read, if there are any


def backup(home: Home, folder: Path) -> Backup:
    home.log.check_present()
    if folder.resolve().is_relative_to(home.path.resolve()):
        raise BadInput(f"{folder} is inside the home, where `forget` must leave no copy. Name a folder outside it.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is not empty. Name a new folder for the backup.")
    settings = [path for path in (home.config_file, home.topics_file) if path.exists()]
    try:
        (folder / home.inbox.name).mkdir(parents=True)
        folder.chmod(0o700)
        for path in settings:
            shutil.copyfile(path, folder / path.name)
        draft = folder / "log.partial"
        with home.log.connection() as connection:
            connection.execute("VACUUM INTO ?", (str(draft),))  # one consistent state, while writers go on
            has_private = connection.execute("SELECT 1 FROM messages WHERE sealed IS NOT NULL LIMIT 1").fetchone()
        restrict(*folder.iterdir())
        draft.rename(folder / home.log.path.name)
    except OSError as error:
        raise HomeError.from_os_error(folder, error) from None
    files = [home.log.path.name, *(path.name for path in settings)]
    return Backup(path=str(folder), files=files, key_left_out=str(key_path()) if has_private else None)
