"""Run inside a network namespace: two workers train, are killed, and resume.

TensorFlow's workers listen on every interface. In there, loopback is the only one.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

WORKERS = ["127.0.0.1:23451", "127.0.0.1:23452"]


def work(folder, dataset):
    """Train, and leave the final weights to be compared."""
    from maculamap.training import thickness_trainer
    from maculamap.training.engine import loop
    from maculamap_app.cli import main

    index, export = (
        json.loads(os.environ["TF_CONFIG"])["task"]["index"],
        thickness_trainer.network_files,
    )

    def export_and_tell(network):
        sums = [float(abs(weights.numpy()).sum()) for weights in network.trainable_weights]
        (folder / f"weights-{index}.json").write_text(json.dumps(sums))
        return export(network)

    thickness_trainer.network_files, loop.CHECKPOINT_EVERY_S = export_and_tell, 0.5
    recipe = str(folder / "recipe.toml")
    main(["train", str(dataset), "--out", str(folder / f"model-{index}"), "--recipe", recipe])


def start(index):
    cluster = {"cluster": {"worker": WORKERS}, "task": {"type": "worker", "index": index}}
    return subprocess.Popen(
        [sys.executable, *sys.argv], env=os.environ | {"TF_CONFIG": json.dumps(cluster)}
    )


def lead(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    assert "eth0" not in dict(socket.if_nameindex()).values()
    workers = [start(0), start(1)]
    try:
        while not any(folder.glob("model-0/checkpoints/*/*/U-Net*.npz")):
            assert all(worker.poll() is None for worker in workers)
            time.sleep(0.05)
        for worker in workers:
            worker.kill()
            worker.wait()
        print("RESUMING", file=sys.stderr, flush=True)
        workers = [start(0), start(1)]
        sys.exit(any(worker.wait(150) for worker in workers))
    finally:
        for worker in workers:
            worker.kill()


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    work(*paths) if "TF_CONFIG" in os.environ else lead(paths[0])
