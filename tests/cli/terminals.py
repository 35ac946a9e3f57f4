"""tally in a pseudo-terminal, seen through a terminal emulator."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time

import pytest

from support import TALLY

UP, DOWN, RIGHT, LEFT, END, ENTER, ESCAPE = "\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1b[4~", "\r", "\x1b"


def take_terminal():
    fcntl.ioctl(1, termios.TIOCSCTTY, 0)


def emulator():
    """pyte, with the two sequences of the type screen that it lacks."""
    try:
        import pyte
    except ImportError:
        pytest.skip("pyte is not installed")

    class Screen(pyte.Screen):
        def scroll(self, edge, step, count):
            row, self.cursor.y = self.cursor.y, (self.margins or (0, self.lines - 1))[edge]
            for _ in range(count or 1):
                step()
            self.cursor.y = row

        def scroll_up(self, count):
            self.scroll(1, self.index, count)

        def scroll_down(self, count):
            self.scroll(0, self.reverse_index, count)

    class Stream(pyte.ByteStream):
        csi = pyte.ByteStream.csi | {"S": "scroll_up", "T": "scroll_down"}

    screen = Screen(1, 1)
    return screen, Stream(screen)


class Terminal:
    def __init__(self, *arguments, size=(24, 100), env=None, stdin=None, program=(TALLY,)):
        self.screen, self.stream = emulator()
        self.master, self.slave = pty.openpty()
        self.written = b""
        self.resize(*size)
        self.modes = termios.tcgetattr(self.slave)
        inherited = {name: value for name, value in os.environ.items() if name not in ("LINES", "COLUMNS")}
        self.process = subprocess.Popen(
            [str(word) for word in (*program, *arguments)], stdin=stdin or self.slave, stdout=self.slave,
            stderr=self.slave, env=inherited | {"TERM": "screen", "LC_ALL": "C.UTF-8"} | (env or {}),
            start_new_session=True, preexec_fn=take_terminal)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        try:
            if not failure and self.process.returncode is None:
                self.press("Q")
                assert self.finish() == 0, self.written[-2000:]
        finally:
            self.process.kill()
            self.process.wait()
            os.close(self.master)
            os.close(self.slave)

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def read(self):
        if not select.select([self.master], [], [], 0.02)[0]:
            return False
        more = os.read(self.master, 1 << 16)
        self.written += more
        self.stream.feed(more)
        return True

    def lines(self):
        """Each with single spaces. A wide character's second cell is empty."""
        rows = [self.screen.buffer[row] for row in range(self.screen.lines)]
        return [" ".join("".join(row[at].data for at in range(self.screen.columns)).split()) for row in rows]

    def cursor_line(self):
        marked = [line for row, line in enumerate(self.lines()) if row and self.screen.buffer[row][0].reverse]
        return "\n".join(marked)

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while True:
            ended = self.process.poll() is not None  # before the condition, which may be the end itself
            if condition():
                return
            in_time = time.monotonic() < deadline
            assert (self.read() or not ended) and in_time, "\n".join(filter(None, self.lines()))

    def press(self, *keys):
        self.wait(lambda: b"? help" in self.written)  # until then, the kernel would edit them
        os.write(self.master, "".join(keys).encode())
        return self

    def shows(self, *patterns):
        self.wait(lambda: all(re.search(each, "\n".join(self.lines()), re.M) for each in patterns))

    def shows_rows(self, *rows):
        """All the lines that have a share are these."""
        self.wait(lambda: [line for line in self.lines() if re.search(r"\d%", line)] == list(rows))

    def is_at(self, pattern):
        self.wait(lambda: re.search(pattern, self.cursor_line()))

    def finish(self):
        self.wait(lambda: self.process.poll() is not None)
        while self.read():
            pass
        return self.process.returncode

    def is_as_it_was(self):
        return (termios.tcgetattr(self.slave) == self.modes and not self.screen.cursor.hidden
                and self.written.rfind(b"\x1b[?1049l") > self.written.rfind(b"\x1b[?1049h") >= 0)
