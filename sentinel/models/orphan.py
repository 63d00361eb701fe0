"""Ties a child process's life to its parent's."""

import os
import threading
import time


def exit_with(parent: int) -> None:
    """End this process soon after `parent` ends, however it ends and whatever we are doing."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
