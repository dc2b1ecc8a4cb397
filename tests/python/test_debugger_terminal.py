"""The debugger at a terminal, where libedit reads its lines."""

import os
import select
import signal
import subprocess
import termios

import pytest
from conftest import COMMAND, ROOT, command

PROMPT = "(vtakit) "
UP, LEFT, HOME, SEARCH, END_OF_INPUT = "\x1b[A", "\x1b[D", "\x01", "\x12", "\x04"


class Session:
    def __init__(self):
        self.keyboard, self.terminal = os.openpty()
        self.modes = termios.tcgetattr(self.terminal)
        self.process = subprocess.Popen(
            [*COMMAND, "debug", "program"],
            stdin=self.terminal,
            stdout=self.terminal,
            stderr=self.terminal,
            env={**os.environ, "TERM": "xterm", "EDITRC": os.devnull},
            start_new_session=True,
        )

    def answer(self):
        """All up to the next prompt, which the editor must have the terminal for."""
        text = ""
        while not text.endswith("\n" + PROMPT):
            assert select.select([self.keyboard], [], [], 60)[0], text
            text += os.read(self.keyboard, 4096).decode()
        while termios.tcgetattr(self.terminal) == self.modes:
            assert self.process.poll() is None
        return text

    def type(self, keys):
        os.write(self.keyboard, keys.encode())
        return self.answer()


@pytest.fixture
def session():
    assert command("asm", ROOT / "examples/assembly/matmul.vta", "-o", "program").returncode == 0
    started = Session()
    try:
        assert "Type help" in started.answer()
        yield started
    finally:
        started.process.kill()
        started.process.wait()
        os.close(started.keyboard)
        os.close(started.terminal)


def test_lines_can_be_edited_and_recalled(session):
    assert "=> 1 " in session.type("step\r")
    assert "=> 2 " in session.type(UP + "\r")
    assert "=> 3 " in session.type("\r")
    assert "=> 5 " in session.type("to5" + LEFT + " " + HOME + "go\r")
    assert "unknown command" in session.type("leap\r")
    assert "=> 6 " in session.type(SEARCH + "ste\r")
    os.write(session.keyboard, END_OF_INPUT.encode())
    assert session.process.wait(60) == 0
    assert termios.tcgetattr(session.terminal) == session.modes


def test_an_interrupt_leaves_the_terminal_as_it_was(session):
    session.process.send_signal(signal.SIGINT)
    assert session.process.wait(60) == -signal.SIGINT
    assert termios.tcgetattr(session.terminal) == session.modes
