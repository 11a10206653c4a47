"""People's words are for the home's owner alone."""

import stat
from contextlib import suppress
from pathlib import Path


def restrict(*paths: Path) -> None:
    """Take away all access but the owner's. A path that is missing, read-only or another user's is left as it is."""
    for path in paths:
        with suppress(OSError):
            if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                path.chmod(mode & ~0o077)
