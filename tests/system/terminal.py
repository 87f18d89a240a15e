"""A pseudo-terminal to type into and read from."""

import fcntl
import os
import pty
import struct
import termios

from harness import assert_no_sanitizer_report, wait_readable


class Terminal:
    def __init__(self, test, *command, rows=40, columns=200, env=None):
        self.screen, device = pty.openpty()
        test.addCleanup(os.close, self.screen)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.process = test.spawn(
            *command, stdin=device, stdout=device, stderr=device, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env={"TERM": "xterm", "NO_COLOR": "", "COLORTERM": "", "EDITRC": os.devnull,
                 **(env or {})})
        os.close(device)
        self.unread = b""

    def _read(self):
        wait_readable(self.screen, f"more output after {self.unread!r}")
        try:
            more = os.read(self.screen, 65536)
        except OSError:  # the program has closed its side
            return False
        self.unread += more
        return bool(more)

    def expect(self, text):
        """Returns the output up to and including `text`."""
        while text.encode() not in self.unread:
            if not self._read():
                raise AssertionError(f"expected {text!r}, but it ended with {self.unread!r}")
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode().replace("\r", "") + text

    def rest(self):
        while self._read():
            pass
        self.process.wait()
        assert_no_sanitizer_report(self.unread)
        return self.unread.decode().replace("\r", "")

    def type(self, keys):
        os.write(self.screen, keys.encode())
