"""Making Ctrl-C quick, even inside a long numerical call."""

import os
import signal
import socket
import threading
import time

INTERRUPTED = 130
GRACE_SECONDS = 1.0
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_soon_after_interrupt() -> None:
    """Give the command a moment to tidy up, and then end it. A library is whole however a process ends."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    # Python runs a handler only between calls, but it writes to this socket at once.
    signal.set_wakeup_fd(sender.detach())

    def watch() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(GRACE_SECONDS)
        os.write(2, _SHOW_CURSOR * os.isatty(2) + b"Stopped.\n")
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
