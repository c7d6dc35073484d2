"""The PyTorch models that models.py times, and their export. Weights are seeded and random: nothing is downloaded."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch_mlir import fx

sys.modules["kernels"] = None  # or transformers would take our kernels.py for its optional package of that name

Example = tuple[nn.Module, Sequence[Tensor]]  # a model, and its inputs


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


def convolution(inputs: int, outputs: int, window: int, stride: int = 1, groups: int = 1) -> nn.Module:
    plain = nn.Conv2d(inputs, outputs, window, stride, window // 2, groups=groups, bias=False)
    return nn.Sequential(plain, nn.BatchNorm2d(outputs, momentum=1))


def image_classifier(layers: list[nn.Module], channels: int) -> Example:
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000))
    model(torch.randn(2, 3, 224, 224))  # in training mode, which gives each batch norm its statistics
    return model, [torch.randn(1, 3, 224, 224)]


def resnet18() -> Example:
    layers, inputs = [convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for outputs in 64, 64, 128, 128, 256, 256, 512, 512:
        stride = outputs // inputs
        body = nn.Sequential(convolution(inputs, outputs, 3, stride), nn.ReLU(), convolution(outputs, outputs, 3))
        layers += [Residual(body, convolution(inputs, outputs, 1, stride) if stride > 1 else None), nn.ReLU()]
        inputs = outputs
    return image_classifier(layers, 512)


def mobilenet_v2() -> Example:
    layers = [convolution(3, 32, 3, 2), nn.ReLU6(), convolution(32, 32, 3, groups=32), nn.ReLU6()]
    layers.append(convolution(32, inputs := 16, 1))
    for outputs, blocks, first_stride in (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1):
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = 6 * inputs
            body = nn.Sequential(
                *(convolution(inputs, wide, 1), nn.ReLU6()),
                *(convolution(wide, wide, 3, stride, groups=wide), nn.ReLU6()),
                convolution(wide, outputs, 1),
            )
            layers.append(Residual(body) if inputs == outputs else body)
            inputs = outputs
    return image_classifier([*layers, convolution(320, 1280, 1), nn.ReLU6()], 1280)


class Encoder(nn.Module):
    def __init__(self, bert: nn.Module) -> None:
        super().__init__()
        self.bert = bert

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.bert(input_ids=tokens, attention_mask=mask).last_hidden_state


def minilm() -> Example:
    from transformers import BertConfig, BertModel

    sizes = {"num_hidden_layers": 6, "hidden_size": 384, "intermediate_size": 1536, "num_attention_heads": 12}
    config = BertConfig(**sizes, attn_implementation="eager")
    tokens = torch.randint(config.vocab_size, (1, 128))
    return Encoder(BertModel(config, add_pooling_layer=False)), [tokens, torch.ones_like(tokens)]


class Decoder(nn.Module):
    """GPT-2 with DistilGPT2's six layers. Gives the next token's logits, and then each layer's keys and values."""

    def __init__(self) -> None:
        from transformers import GPT2Config, GPT2LMHeadModel

        super().__init__()
        self.gpt = GPT2LMHeadModel(GPT2Config(n_layer=6, attn_implementation="eager")).eval()

    def forward(self, tokens: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        logits = self.gpt(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def gpt2_prompt() -> Example:
    model = Decoder()
    return model, [torch.randint(model.gpt.config.vocab_size, (1, 128))]


def gpt2_next_token() -> Example:
    model, (prompt,) = gpt2_prompt()
    logits, *past = model(prompt)
    return model, [logits.argmax(-1), *(part.contiguous() for part in past)]


def mlp() -> Example:
    return nn.Sequential(nn.Linear(512, 1024), nn.ReLU(), nn.Linear(1024, 64)), [torch.randn(32, 512)]


def layer_norm() -> Example:
    return nn.LayerNorm(1024), [torch.randn(256, 1024)]


def softmax() -> Example:
    return nn.Softmax(-1), [torch.randn(8, 256, 256)]


def gelu() -> Example:
    return nn.GELU(), [torch.randn(256, 1024)]


def export(build: Callable[[], Example], stem: Path) -> None:
    """Writes the model as .mlir and .onnx, and last its inputs and PyTorch's results as .npz."""
    torch.manual_seed(0)
    with torch.no_grad():
        model, inputs = build()
        for part in model.eval().modules():
            for name, buffer in list(part.named_buffers(recurse=False)):
                part.register_buffer(name, buffer, persistent=True)  # torch-mlir finds only those
        with stem.with_suffix(".mlir").open("w", encoding="utf-8") as file:
            fx.export_and_import(model, *inputs, output_type="linalg-on-tensors").operation.print(file=file)
        torch.onnx.export(model, tuple(inputs), stem.with_suffix(".onnx"), verbose=False)
        results = model(*inputs)
    arrays = {f"input {at}": tensor.numpy() for at, tensor in enumerate(inputs)}
    results = results if isinstance(results, tuple) else (results,)
    arrays |= {f"result {at}": tensor.numpy() for at, tensor in enumerate(results)}
    np.savez(stem.with_suffix(".draft.npz"), **arrays)
    stem.with_suffix(".draft.npz").replace(stem.with_suffix(".npz"))
