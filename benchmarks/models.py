"""Whole models from PyTorch, just as torch-mlir exports them, beside ONNX Runtime and OpenVINO on one thread."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import DOCS, Job, Options, Times, in_new_process, race, require, seconds, table

import pyopt

# Each is a function in networks.py.
MODELS = {
    "resnet18": "ResNet-18",
    "mobilenet_v2": "MobileNetV2",
    "minilm": "MiniLM, 128 tokens",
    "gpt2_prompt": "GPT-2, prompt",
    "gpt2_next_token": "GPT-2, next token",
}
LAYERS = {
    "mlp": "MLP, 32×512×1024×64",
    "layer_norm": "Layer norm, 256×1024",
    "softmax": "Softmax, 8×256×256",
    "gelu": "GELU, 256×1024",
}
EXPORTERS = "torch", "torch-mlir", "transformers", "onnxscript"
PEERS = {"ONNX Runtime": "onnxruntime", "OpenVINO": "openvino"}
TOLERANCE = 1e-4  # of a result's largest value
RACE_SECONDS, LEAST_ROUNDS = 3, 15


class Result(NamedTuple):
    times: Times
    compile_seconds: float
    load_seconds: float
    error: float

    @property
    def speedup(self) -> float:
        """Over the faster peer."""
        return min(self.times.speedup("pyopt", peer) for peer in PEERS)


def exports_folder() -> Path:
    """Exports are kept for as long as their source and the exporters stay the same."""
    made_by = Path(__file__).with_name("networks.py").read_bytes() + " ".join(map(version, EXPORTERS)).encode()
    folder = Path(tempfile.gettempdir(), f"pyopt-bench-{os.getuid()}-{hashlib.sha256(made_by).hexdigest()[:8]}")
    folder.mkdir(0o700, exist_ok=True)
    require(folder.lstat().st_uid == os.getuid(), f"{folder} belongs to another user")
    return folder


def export(stem: Path) -> None:
    import networks  # loads PyTorch

    networks.export(getattr(networks, stem.name), stem)


def onnx_runtime(model: Path, inputs: Sequence[np.ndarray]) -> Job:
    from onnxruntime import InferenceSession, SessionOptions, disable_telemetry_events

    disable_telemetry_events()
    settings = SessionOptions()
    settings.intra_op_num_threads = 1
    session = InferenceSession(model, settings, ["CPUExecutionProvider"])
    named = dict(zip((port.name for port in session.get_inputs()), inputs, strict=True))
    return lambda: session.run(None, named)


def openvino(model: Path, inputs: Sequence[np.ndarray]) -> Job:
    # Its converter, which we do not need, reports usage over the network as soon as it is imported.
    sys.modules.update(dict.fromkeys(["openvino.tools.ovc", "openvino_telemetry"]))
    from openvino import Core

    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    request = Core().compile_model(str(model), "CPU", settings).create_infer_request()
    return lambda: request.infer(list(inputs), share_inputs=True, share_outputs=True).to_tuple()


def error_of(job: Job, wanted: Sequence[np.ndarray]) -> float:
    results = job()
    pairs = zip([results] if isinstance(results, np.ndarray) else results, wanted, strict=True)
    return float(np.max([np.abs(got - want).max() / np.abs(want).max() for got, want in pairs]))


def measure(stem: Path, options: Options) -> Result:
    arrays = dict(np.load(stem.with_suffix(".npz")))
    inputs, wanted = ([a for name, a in arrays.items() if name.startswith(kind)] for kind in ("input", "result"))
    start = time.perf_counter()
    program = pyopt.compile(stem.with_suffix(".mlir").read_text(encoding="utf-8"), "-optimize")
    compile_seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        program.save(library := Path(folder, "model.so"))
        start = time.perf_counter()
        main = pyopt.load(library).main
        load_seconds = time.perf_counter() - start
    del program

    onnx = stem.with_suffix(".onnx")
    jobs = {"pyopt": lambda: main(*inputs), "ONNX Runtime": onnx_runtime(onnx, inputs)}
    jobs["OpenVINO"] = openvino(onnx, inputs)
    errors = {name: error_of(job, wanted) for name, job in jobs.items()}
    for name, error in errors.items():
        require(error <= TOLERANCE, f"on {stem.name}, {name} differs from PyTorch by {error:.1e}")
    rounds = max(int(RACE_SECONDS / sum(map(seconds, jobs.values()))), LEAST_ROUNDS)
    return Result(race(jobs, options.rounds(rounds)), compile_seconds, load_seconds, errors["pyopt"])


def row(name: str, result: Result) -> dict[str, object]:
    return {
        "Model": name,
        "× the faster peer": f"**{result.speedup:.2f}**",
        **{rival: f"{result.times.seconds(rival) * 1e3:#.3g}".rstrip(".") + " ms" for rival in result.times.rounds},
        "Compile time": f"{result.compile_seconds:.1f} s",
        "Load time": f"{result.load_seconds:.2f} s",
        "Error": f"{result.error:.0e}",
    }


def report(options: Options) -> str:
    try:
        folder = exports_folder()
        versions = [f"{peer} {version(package)}" for peer, package in PEERS.items()]
    except PackageNotFoundError as missing:
        require(not options.write, f"the models need {missing.name}, which is in the extra 'bench'")
        return f"Not run: the models need {missing.name}, which is in the extra 'bench'."
    results = {}
    for function, name in ({"mlp": LAYERS["mlp"]} if options.quick else MODELS | LAYERS).items():
        if not (folder / f"{function}.npz").exists():
            in_new_process(export, folder / function)
        results[name] = in_new_process(measure, folder / function, options)
    text = f"{table(row(name, result) for name, result in results.items())}\n\n"
    if models := [result.speedup for name, result in results.items() if name in MODELS.values()]:
        text += f"The geometric mean of the {len(models)} models is **{np.exp(np.log(models).mean()):.2f}**. "
    text += f"Beside {' and '.join(versions)}, on exports by PyTorch {version('torch')}."
    if options.write:
        from chart import draw_models

        speedups = {name: results[name].times.speedup for name in MODELS.values()}
        ratios = {peer: {name: over("pyopt", peer) for name, over in speedups.items()} for peer in PEERS}
        draw_models(ratios, DOCS / "models.svg")
        return f"![pyopt -optimize beside ONNX Runtime and OpenVINO](models.svg)\n\n{text}"
    return text
