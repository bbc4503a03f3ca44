"""Relays messages between the nodes and `boldbox flower coordinate`, unread.

The program writes a line of JSON with a message for each node, and reads one with
their replies and the nodes that are online. A node's update is masked before it leaves.
"""

import json
import subprocess
import time
from base64 import b64decode, b64encode
from logging import INFO
from typing import cast

from flwr.app import ConfigRecord, Message, RecordDict
from flwr.common import log
from flwr.serverapp import Grid

PART = 5 << 20  # a node limits the size of each record


def wrap(node: int, data: bytes, timeout: float) -> Message:
    """Put bytes into a message, in numbered parts."""
    content = RecordDict()
    for i, start in enumerate(range(0, len(data), PART)):
        name = f"boldbox-part-{i}"
        content[name] = ConfigRecord({name: data[start : start + PART]})
    return Message(content, node, "train.masked", ttl=timeout)


def unwrap(reply: Message) -> dict[str, str]:
    """Return a reply's bytes, or the reason why it has none."""
    if reply.has_error():
        return {"Error": reply.error.reason or "no reason was given"}
    records = reply.content.config_records
    names = [f"boldbox-part-{i}" for i in range(len(records))]
    try:
        data = b"".join(cast(bytes, records[name][name]) for name in names)
    except (KeyError, TypeError):
        return {"Error": "its reply is not boldbox's"}
    return {"Data": b64encode(data).decode()}


def exchange(
    grid: Grid, messages: dict[str, str], timeout: float
) -> dict[str, dict[str, str]]:
    """Like Grid.send_and_receive, which would pause for seconds in each of a sum's phases."""
    replies: dict[str, dict[str, str]] = {}
    if not messages:
        return replies
    sent = [
        wrap(int(node), b64decode(data), timeout) for node, data in messages.items()
    ]
    awaited = dict(zip(grid.push_messages(sent), messages, strict=True))
    awaited = {message: node for message, node in awaited.items() if message}
    deadline, pause = time.monotonic() + timeout, 0.05
    while awaited and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(1.5 * pause, 2.0)
        for reply in grid.pull_messages(list(awaited)):
            replies[awaited.pop(reply.metadata.reply_to_message_id)] = unwrap(reply)
    return replies


def relay(grid: Grid, command: list[str], timeout: float) -> None:
    """Serve the program until it ends."""
    pipe = subprocess.PIPE
    try:
        program = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise RuntimeError(
            "install boldbox on the SuperLink's machine, "
            "or give --run-config its path as boldbox"
        ) from error
    with program:
        assert program.stdin and program.stdout and program.stderr
        for line in program.stdout:
            order = json.loads(line)
            if "Log" in order:
                log(INFO, "%s", order["Log"])
                continue
            replies = exchange(grid, order.get("Messages", {}), timeout)
            online = [str(node) for node in grid.get_node_ids()]
            answer = json.dumps({"Replies": replies, "Online": online})
            program.stdin.write(answer.encode() + b"\n")
            program.stdin.flush()
        cause = program.stderr.read().decode(errors="replace")
    if program.returncode:
        raise RuntimeError(cause)
