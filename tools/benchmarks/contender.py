"""Programs that run only during their turns."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

MARK = "Epoch:"


class Contender:
    """It prints a line for each batch."""

    def __init__(self, command: list[object], cores: set[int] | None = None) -> None:
        self.peak_bytes = 0
        self.started = time.perf_counter()
        self._output: list[str] = []
        self._process = subprocess.Popen(
            [*map(str, command)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=(lambda: os.sched_setaffinity(0, cores)) if cores else None,
        )
        self.pid = self._process.pid

    def processes(self) -> list[int]:
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getpgid(int(folder.name)) == self.pid:
                    found.append(int(folder.name))
        return found

    def await_batches(self, count: int) -> float:
        """Returns the time at which the last was reported."""
        assert self._process.stdout
        while count > 0:
            line = self._process.stdout.readline()
            if not line:
                raise RuntimeError(f"{self._process.args!r} ended:\n{''.join(self._output[-20:])}")
            self._output.append(line)
            count -= line.startswith(MARK)
        return time.perf_counter()

    def warm_up(self, batches: int) -> None:
        """Also finds the peak of the whole job's memory, which would disturb a timed turn."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(0.1):
                self.peak_bytes = max(self.peak_bytes, self._proportional_bytes())

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            self.await_batches(batches)
        finally:
            done.set()
            watcher.join()
        self._signal(signal.SIGSTOP)

    def turn(self, batches: int) -> float:
        """Batches a second. The one that the pause interrupted is left out."""
        self._signal(signal.SIGCONT)
        began = self.await_batches(1)
        seconds = self.await_batches(batches) - began
        self._signal(signal.SIGSTOP)
        self._drain()
        return batches / seconds

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.wait()

    def _drain(self) -> None:
        """Drops what was printed just before the pause, which would start the next turn early."""
        assert self._process.stdout
        os.set_blocking(self._process.stdout.fileno(), False)
        while self._process.stdout.readline():
            pass
        os.set_blocking(self._process.stdout.fileno(), True)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def _proportional_bytes(self) -> int:
        total = 0
        for pid in self.processes():
            with suppress(OSError, IndexError):
                rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
                total += 1024 * int(rollup.split("\nPss:")[1].split()[0])
        return total


class Tool:
    """It works through its inputs and ends. Its time for one is taken as its start-up."""

    def __init__(self, command: list[object], for_one_input: list[object]) -> None:
        self._command, self._for_one_input = command, for_one_input
        self.peak_bytes = 0

    def warm_up(self, batches: int) -> None:
        for _ in range(batches):
            self._seconds(self._for_one_input)

    def turn(self, batches: int) -> float:
        """The inputs are that many batches, and one more. The start-up varies with the machine."""
        start_up = min(self._seconds(self._for_one_input) for _ in range(2))
        return batches / (self._seconds(self._command) - start_up)

    def close(self) -> None:
        """No process outlives a turn."""

    @staticmethod
    def _seconds(command: list[object]) -> float:
        began = time.perf_counter()
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began
