"""The encoder with its low-rank adapter and the judges' heads, in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from memory_pipeline.judges.answers import MEANING_SIZE
from memory_pipeline.judges.features import LATER_ROLE, TOKEN_ROLES
from memory_pipeline.judges.labels import Bearing, Trait, Use
from training.corpus import TOPICS

RANK = 48
_COMPARED = 128
WIDTH, HEADS, LAYERS = 384, 12, 12
Input = tuple[list[int], list[int]]  # token ids, and their roles


class _Adapted(torch.autograd.Function):
    """A frozen linear layer plus `up @ down`. Merging them first spares two passes over the activations."""

    @staticmethod
    def forward(context, inputs, frozen, down, up, bias):
        down, up = down.to(inputs.dtype), up.to(inputs.dtype)
        merged = torch.addmm(frozen, up, down)
        context.save_for_backward(inputs, merged, down, up)
        return torch.addmm(bias.to(inputs.dtype), inputs, merged.T)

    @staticmethod
    def backward(context, gradient):
        inputs, merged, down, up = context.saved_tensors
        of_down, of_up = (gradient @ up).T @ inputs, gradient.T @ (inputs @ down.T)
        return gradient @ merged, None, of_down.float(), of_up.float(), gradient.sum(0).float()


class Linear(nn.Module):
    def __init__(self, base: dict[str, Tensor], *names: str) -> None:
        super().__init__()
        self.names = names
        self.frozen = torch.cat([base[f"{name}.weight"] for name in names]).bfloat16()
        self.bias = nn.Parameter(torch.cat([base[f"{name}.bias"] for name in names]))
        self.down = nn.Parameter(torch.randn(RANK, self.frozen.shape[1]) / self.frozen.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(self.frozen.shape[0], RANK))

    def forward(self, inputs: Tensor) -> Tensor:
        return _Adapted.apply(inputs, self.frozen, self.down, self.up, self.bias)


class Norm(nn.Module):
    def __init__(self, base: dict[str, Tensor], name: str) -> None:
        super().__init__()
        self.name = name
        self.weight, self.bias = (nn.Parameter(base[f"{name}.{part}"].clone()) for part in ("weight", "bias"))

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.layer_norm(inputs, (WIDTH,), self.weight, self.bias, 1e-12)


class Layer(nn.Module):
    def __init__(self, base: dict[str, Tensor], at: str) -> None:
        super().__init__()
        self.attend = Linear(base, *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        self.mix, self.mixed = (
            Linear(base, f"{at}.attention.output.dense"),
            Norm(base, f"{at}.attention.output.LayerNorm"),
        )
        self.expand, self.contract = Linear(base, f"{at}.intermediate.dense"), Linear(base, f"{at}.output.dense")
        self.done = Norm(base, f"{at}.output.LayerNorm")

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        rows, length = mask.shape
        parts = self.attend(states).view(rows, length, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        # On short texts, plain float32 attention is several times quicker than PyTorch's fused kind.
        query, key, value = parts.to(torch.float32, memory_format=torch.contiguous_format).unbind()
        scores = query @ key.mT * query.shape[-1] ** -0.5 + torch.where(mask, 0.0, -1e9)[:, None, None]
        attended = (scores.softmax(-1) @ value).transpose(1, 2).reshape(-1, WIDTH).bfloat16()
        states = self.mixed(states + self.mix(attended))
        return self.done(states + self.contract(functional.gelu(self.expand(states))))


class Network(nn.Module):
    def __init__(self, base: dict[str, Tensor]) -> None:
        super().__init__()
        self.words = base["embeddings.word_embeddings.weight"]
        self.positions = (
            base["embeddings.position_embeddings.weight"] + base["embeddings.token_type_embeddings.weight"][0]
        )
        self.sample = base["encoder.layer.11.output.dense.weight"][0].clone()  # tells this encoder from any other
        self.roles = nn.Parameter(torch.zeros(TOKEN_ROLES, WIDTH))
        self.norm = Norm(base, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(base, f"encoder.layer.{number}") for number in range(LAYERS))
        self.sentence = nn.Linear(WIDTH, len(Use) + len(TOPICS) + len(Trait))
        self.meaning = nn.Linear(WIDTH, MEANING_SIZE)
        self.compare = nn.Linear(4 * WIDTH, _COMPARED)
        self.pair = nn.Linear(_COMPARED, len(Bearing))

    def forward(self, inputs: Sequence[Input]) -> Tensor:
        """For each input, the mean of its first sentence's last states, and that of its second's."""
        length = max(len(ids) for ids, _ in inputs)
        ids, roles = (
            torch.tensor([each[part] + [0] * (length - len(each[part])) for each in inputs]) for part in (0, 1)
        )
        mask = torch.arange(length) < torch.tensor([len(each[0]) for each in inputs])[:, None]
        embedded = self.words[ids] + self.positions[:length] + functional.embedding(roles, self.roles)
        states = functional.dropout(self.norm(embedded), 0.1, self.training).bfloat16().view(-1, WIDTH)
        for layer in self.layers:
            states = layer(states, mask)
        sides = torch.stack([mask & (roles < LATER_ROLE), roles >= LATER_ROLE], dim=1).float()
        return sides @ states.view(len(inputs), length, WIDTH).float() / sides.sum(2, keepdim=True).clamp(min=1)

    def bearing(self, inputs: Sequence[Input]) -> Tensor:
        earlier, later = self(inputs).unbind(1)
        compared = torch.cat([earlier, later, 4 * earlier * later, (earlier - later).abs()], dim=1)
        return self.pair(self.compare(functional.dropout(compared, 0.1, self.training)).relu())

    def export(self) -> dict[str, np.ndarray]:
        """Under the names that the encoder's own file uses. `judges/adapter.py` merges them into it."""
        arrays = {"base": self.sample.numpy(), "roles": _half(self.roles)}
        for module in self.modules():
            if isinstance(module, Norm):
                arrays |= {f"{module.name}.weight": _half(module.weight), f"{module.name}.bias": _half(module.bias)}
            elif isinstance(module, Linear):
                joined = "+".join(module.names)
                arrays |= quantized(f"{joined}.down", module.down) | quantized(f"{joined}.up", module.up.T)
                for name, bias in zip(module.names, module.bias.chunk(len(module.names)), strict=True):
                    arrays[f"{name}.bias"] = _half(bias)
        for name in ("sentence", "meaning", "compare", "pair"):
            head = getattr(self, name)
            arrays[f"head.{name}"] = _half(torch.cat([head.weight.T, head.bias[None]]))
        return arrays


def quantized(name: str, matrix: Tensor) -> dict[str, np.ndarray]:
    """As int8, with a scale for each row."""
    values = matrix.detach().numpy()
    scale = np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-8) / 127
    return {name: np.rint(values / scale).astype(np.int8), f"{name}.scale": scale.astype(np.float32)}


def _half(values: Tensor) -> np.ndarray:
    return values.detach().numpy().astype(np.float16)
