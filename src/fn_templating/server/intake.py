"""Reading requests from gRPC a few at a time, since the size of one is known only once it is in memory."""

from collections.abc import Iterator
from queue import Empty, SimpleQueue

_READERS = 2
_STALLED_AFTER_SECONDS = 2


class Intake:
    """Lets two threads at a time read their requests. The rest stay with their callers, and take no memory here."""

    def __init__(self) -> None:
        self._turns: SimpleQueue[None] = SimpleQueue()  # It serves as a semaphore, and is quicker than one.
        self._turns_ended = 0
        for _ in range(_READERS):
            self._turns.put(None)

    def read(self, requests: Iterator[bytes]) -> bytes:
        has_turn = self._wait_for_turn()
        try:
            return next(requests, b"")
        finally:
            if has_turn:
                self._turns_ended += 1
                self._turns.put(None)

    def _wait_for_turn(self) -> bool:
        """Gives False if no turn is ending. Callers that stopped half way through must not block the rest."""
        while True:
            ended = self._turns_ended
            try:
                self._turns.get(timeout=_STALLED_AFTER_SECONDS)
            except Empty:
                if ended == self._turns_ended:
                    return False
            else:
                return True
