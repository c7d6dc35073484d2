"""Export a PyTorch model with torch-mlir, compile it with pyopt, save it, load it, and check its result."""

import sys
import tempfile
from pathlib import Path

import pyopt

try:
    import torch
    from torch import nn
    from torch_mlir import fx
except ImportError as missing:
    sys.exit(f"this example needs {missing.name}: pip install '.[torch]' in pyopt's folder")

torch.manual_seed(0)
torch.set_grad_enabled(False)
model = nn.Sequential(
    *(nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)),
    *(nn.Flatten(), nn.Linear(32 * 16 * 16, 128), nn.GELU(), nn.Linear(128, 10), nn.Softmax(-1)),
).eval()
images = torch.randn(4, 3, 32, 32)

# The text holds the weights, and its one function is @main.
text = str(fx.export_and_import(model, images, output_type="linalg-on-tensors"))
program = pyopt.compile(text, "-optimize")

# A saved program loads without being compiled again.
with tempfile.TemporaryDirectory() as folder:
    program.save(Path(folder, "model.so"))
    loaded = pyopt.load(Path(folder, "model.so"))

# Neither the argument nor the result is copied.
ours, theirs = torch.from_dlpack(loaded.main(images)), model(images)
torch.testing.assert_close(ours, theirs)
print(f"pyopt and PyTorch agree to within {(ours - theirs).abs().max():.0e}")
