"""The conversation with the gateway, in lines of JSON. docs/host-protocol.md has the messages."""

import datetime
import itertools
import json
import numbers
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

Message = dict[str, Any]
EPOCH = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)
MICROSECOND = datetime.timedelta(microseconds=1)


class MarkedError(RuntimeError):
    """An error whose answer has one more member, which tells the gateway what kind it is."""

    mark = ""


def nanoseconds_of(time: datetime.datetime) -> int:
    nanoseconds = (time.astimezone() - EPOCH) // MICROSECOND * 1000
    if nanoseconds.bit_length() > 63:
        raise ValueError(f"{time} is not within the years 1678 to 2261")
    return nanoseconds


def time_at(nanoseconds: int) -> datetime.datetime:
    return EPOCH + nanoseconds // 1000 * MICROSECOND


def tagged(value: Any) -> Any:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return {"json_class": "String", "raw": list(bytes(value))}
    if isinstance(value, datetime.datetime):
        return {"json_class": "Time", "raw": nanoseconds_of(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, numbers.Number) and hasattr(value, "__float__"):
        return float(value)
    raise TypeError(f"a {type(value).__name__} cannot be a value")


def untagged(members: Message) -> Any:
    match members.get("json_class"):
        case "String":
            return bytearray(members["raw"])
        case "Float":
            return float(members["raw"])
        case "Time":
            return time_at(members["raw"])
    return members


class Doing(threading.local):
    """What this thread is doing for the gateway."""

    call: int | None = None
    may_wait = True  # For the outcome of a command. A thread that the command itself needs must not.


class Channel:
    """Any thread may send. The main thread reads, and hands each answer to the thread that waits for it."""

    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        # What a plugin prints must not pass for a message.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.encode = json.JSONEncoder(default=tagged, separators=(",", ":")).encode
        self.decode = json.JSONDecoder(object_hook=untagged).decode
        self.sending = threading.RLock()
        self.ids = itertools.count(1)
        self.waiting: dict[int, queue.SimpleQueue[Message]] = {}
        self.doing = Doing()
        self.busy: list[int] = []  # The threads that owe an answer, the one that has owed it longest first.
        self.folders = [os.getcwd()]
        self.on_call: Callable[[Message], None] = lambda _: None

    def send_line(self, line: str, flush: bool = True) -> None:
        with self.sending:
            self.output.write(line.encode())
            if flush:
                self.output.flush()

    def send(self, message: Message, flush: bool = True) -> None:
        self.send_line(self.encode(message) + "\n", flush)

    def ask(self, call: str, **members: Any) -> Any:
        number = next(self.ids)
        answers = self.waiting[number] = queue.SimpleQueue()
        self.send({"call": call, "id": number, "during": self.doing.call, **members})
        while answers.empty() and threading.current_thread() is threading.main_thread():
            self.receive()
        answer = answers.get()
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer.get("value")

    def receive(self) -> None:
        line = self.input.readline()
        if not line.endswith(b"\n"):
            os._exit(0)
        message = self.decode(line.decode())
        if "answer" in message:
            self.waiting.pop(message["answer"]).put(message)
        else:
            self.on_call(message)

    def answer(self, call: Message, work: Callable[[Message], Any]) -> None:
        outer, self.doing.call = self.doing.call, call["id"]
        self.busy.append(threading.get_ident())
        try:
            line = self.encode({"answer": call["id"], "value": work(call)})
        except BaseException as error:
            marks = {error.mark: True} if isinstance(error, MarkedError) else {}
            line = self.encode({"answer": call["id"], "error": self.describe(error), **marks})
        self.busy.remove(threading.get_ident())
        self.doing.call = outer
        self.send_line(line + "\n")

    def place_in(self, frames: list[traceback.FrameSummary]) -> str:
        """The innermost that is in the plugin's own files."""
        for frame in reversed(frames):
            if any(frame.filename.startswith(folder + os.sep) for folder in self.folders):
                return f"{os.path.relpath(frame.filename, self.folders[0])}:{frame.lineno}"
        return ""

    def describe(self, error: BaseException) -> str:
        frames = list(traceback.extract_tb(error.__traceback__))
        if isinstance(error, SyntaxError) and error.filename:
            frames.append(traceback.FrameSummary(error.filename, error.lineno, ""))
        kind = "" if isinstance(error, MarkedError) else type(error).__name__
        return ": ".join(filter(None, [self.place_in(frames), kind, str(error)]))

    def fail(self, error: str) -> NoReturn:
        self.send({"call": "failed", "error": error})
        os._exit(1)

    def say_where_stuck(self, _signal: int, interrupted: Any) -> None:
        frames = {**sys._current_frames(), threading.get_ident(): interrupted}
        places = (self.place_in(list(traceback.extract_stack(frames[one]))) for one in self.busy if one in frames)
        self.fail(next(filter(None, places), "its code"))

    def report_thread(self, fault: threading.ExceptHookArgs) -> None:
        if fault.exc_value is not None and not isinstance(fault.exc_value, SystemExit):
            self.send({"call": "log", "level": "failure", "text": self.describe(fault.exc_value)})

    def run(self, on_call: Callable[[Message], None]) -> NoReturn:
        self.on_call = on_call
        signal.signal(signal.SIGALRM, self.say_where_stuck)
        threading.excepthook = self.report_thread
        while True:
            self.receive()

    def log(self, level: str, text: str) -> None:
        self.send({"call": "log", "level": level, "text": text})


def in_thread(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


gateway = Channel()
