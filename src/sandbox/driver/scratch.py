"""Creates the scratch folder. Its path is part of every temporary name, so a replay needs the same one."""

import contextlib
import fcntl
import os
import shutil
import tempfile
import time

_PREFIX = "durable-ptc-"
_ATTEMPTS = 100
_RETRY_SECONDS = 0.02


def create_scratch(name: str | None) -> str:
    """Without isolation, the run's last process may still be exiting. If it stays, the folder gets a random name."""
    if name is not None:
        path = os.path.join(tempfile.gettempdir(), _PREFIX + name)
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(OSError):
                if _claim(path):
                    return path
            time.sleep(_RETRY_SECONDS)
    return tempfile.mkdtemp(prefix=_PREFIX)


def _claim(path: str) -> bool:
    """Locks the folder until the process exits. A folder that nobody has locked was left behind, and is deleted."""
    is_new = False
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, 0o700)
        is_new = True
    with contextlib.ExitStack() as on_failure:
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        on_failure.callback(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        status = os.fstat(folder)
        if status.st_uid != os.getuid() or not os.path.samestat(status, os.lstat(path)):
            return False
        if is_new:
            on_failure.pop_all()
        else:
            shutil.rmtree(path)
        return is_new
