"""Trains a pack by masked sums, or else with the stock FedAvg or FedProx."""

import json
from pathlib import Path
from typing import cast

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Context, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg, FedProx

from .masked import relay

server = ServerApp()
client = ClientApp()  # Flower insists on one; boldbox nodes never fetch it


def total(replies: list[RecordDict], _weight: str) -> MetricRecord:
    """Add up the nodes' counts, which the stock function would average."""
    records = [reply.metric_records["metrics"] for reply in replies]
    sums = {key: np.sum([r[key] for r in records], axis=0) for key in records[0]}
    return MetricRecord({key: value.tolist() for key, value in sums.items()})


@server.main()
def main(grid: Grid, context: Context) -> None:
    """Read the folder `start`, and write the folder `result`."""
    run = context.run_config
    start, result = Path(str(run["start"])), Path(str(run["result"]))
    if not (start.is_absolute() and result.is_absolute()):
        raise ValueError("give --run-config the absolute paths start and result")
    nodes, rounds = int(run["nodes"]), int(run["rounds"])
    mu, timeout = float(run["proximal-mu"]), float(run["timeout"])
    if run["masked"]:
        if mu > 0:
            raise ValueError("proximal-mu needs masked=false")
        command = [str(run["boldbox"]), "flower", "coordinate", str(start), str(result)]
        options = [f"--{name}={run[name]}" for name in ("nodes", "rounds", "quorum")]
        relay(grid, command + options, timeout)
        return
    rounds = rounds or 10
    task = (start / "task.cbor").read_bytes()
    arrays = ArrayRecord({"weights": Array(np.load(start / "weights.npy"))})
    config = ConfigRecord({"boldbox-task": task, "boldbox-nodes": nodes})
    result.mkdir(parents=True)  # now, before any node spends its budget

    # Every reply costs a node some privacy budget, so only the last model is validated.
    strategy = FedProx(proximal_mu=mu) if mu > 0 else FedAvg()
    strategy.min_available_nodes = strategy.min_train_nodes = nodes
    strategy.fraction_evaluate, strategy.train_metrics_aggr_fn = 0.0, total
    trained = strategy.start(grid, arrays, rounds, timeout, train_config=config)
    if not trained.train_metrics_clientapp:
        raise RuntimeError("no node trained: their reasons are above")
    np.save(result / "weights.npy", trained.arrays["weights"].numpy())
    (result / "task.cbor").write_bytes(task)

    validation = FedAvg(
        fraction_train=0.0,
        min_evaluate_nodes=nodes,
        min_available_nodes=nodes,
        evaluate_metrics_aggr_fn=total,
    ).start(grid, trained.arrays, 1, timeout, evaluate_config=config)
    if not validation.evaluate_metrics_clientapp:
        raise RuntimeError("no node validated: their reasons are above")
    fullest = max(
        trained.train_metrics_clientapp.values(),
        key=lambda metrics: cast(int, metrics["nodes"]),
    )
    metrics = {
        "train": dict(fullest),
        "evaluate": dict(validation.evaluate_metrics_clientapp[1]),
    }
    (result / "metrics.json").write_text(json.dumps(metrics))
