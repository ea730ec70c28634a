"""What a forked child does first. Windows does not fork."""

import os
from collections.abc import Callable


def in_each_child(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)
