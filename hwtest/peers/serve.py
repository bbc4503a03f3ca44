"""Runs the peers' halves of the jobs, answering each line of JSON with another.

A job's module has prepare(inputs), which returns the peer's name, a function
that does the work, and a function that gives the last answer.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable

# Modules load on demand, so a job needs only its own peer to be installed.
JOBS = {"litert-dense": "litert"}


def time_calls(run: Callable[[], object], calls: int) -> int:
    """Returns the mean nanoseconds of a call, after one that warms the caches."""
    run()
    start = time.perf_counter_ns()
    for _ in range(calls):
        run()
    return (time.perf_counter_ns() - start) // calls


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "job" in request:
            module = importlib.import_module(JOBS[request["job"]])
            name, run, answer = module.prepare(request["inputs"])
            run()
            print(json.dumps({"name": name, "answer": answer()}), flush=True)
        else:
            print(time_calls(run, request["calls"]), flush=True)


if __name__ == "__main__":
    main()
