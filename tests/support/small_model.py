"""A real vision-language model behind a real OpenAI-compatible server: SmolVLM-256M under `transformers serve`."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import snapshot_download

from tests.support.commands import wait_for
from tests.support.servers import free_port

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"


@contextmanager
def served_small_model(folder, side):
    """Gives the options that a command needs. As published, the model enlarges any picture and cuts it into 17, which
    takes a CPU most of a minute, so this copy reads each as one square of `side` pixels."""
    folder.mkdir()
    changes = {
        "preprocessor_config.json": {"do_image_splitting": False}
        | {key: {"longest_edge": side} for key in ("size", "max_image_size")},
        "processor_config.json": {"image_seq_len": (side // 64) ** 2},
    }
    for file in Path(snapshot_download(NAME, ignore_patterns="onnx/*")).iterdir():
        if file.name in changes:
            (folder / file.name).write_text(json.dumps(json.loads(file.read_text()) | changes[file.name]))
        else:
            (folder / file.name).symlink_to(file)
    port, log = free_port(), folder.with_suffix(".log")
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host", "127.0.0.1", "--port", port]
    with (
        log.open("w") as out,
        subprocess.Popen([*map(str, command), "--device", "cpu"], stdout=out, stderr=out) as server,
    ):
        try:
            wait_for(lambda: server.poll() is not None or _listens(port), 180)
            assert server.poll() is None, log.read_text()
            yield [
                "--endpoint",
                f"http://127.0.0.1:{port}/v1",
                "--model",
                folder,
                "--picture-size",
                side,
                "--concurrency",
                1,
            ]
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
