"""All that differs between a CPU and a GPU."""

import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakMethod

import torch
from torch import Tensor

from whyfit.arrays import Floats

Work = Callable[..., tuple[Tensor, ...]]


@dataclass(frozen=True)
class Device:
    name: str
    piece_rows: int
    """A larger batch is summed in pieces, so that memory does not grow with it."""
    block_cells: int
    """Rows are gathered for many steps at once: about this many values."""
    block_products: int
    """And no more than take this many multiplications, since the clock is read between blocks."""
    stack_cells: int
    """A stack stops growing at about this many weights and activations."""
    bfloat16_products: int
    """With fewer in a network's step, bfloat16 costs more to set up than it saves."""
    replays: bool

    @property
    def is_cpu(self) -> bool:
        return self.name == "cpu"

    @property
    def has_bfloat16(self) -> bool:
        if self.is_cpu:
            return bool(torch.cpu._is_avx512_bf16_supported())
        return torch.cuda.is_bf16_supported(including_emulation=False)

    def tensor(self, array: Floats) -> Tensor:
        """On a CPU it shares the array's memory."""
        return torch.from_numpy(array).to(self.name)

    def prepared(self, method: Work) -> Work:
        """For its own object to keep. A cycle would leave tensors and graphs to be freed at some later, worse time."""
        weak: Any = WeakMethod(method)

        def work(*arguments: Tensor) -> tuple[Tensor, ...]:
            return weak()(*arguments)

        return Replayed(work) if self.replays else work


CPU = Device(
    "cpu",
    piece_rows=512,
    block_cells=2**18,
    block_products=2 * 10**9,
    stack_cells=2**20,
    bfloat16_products=10**6,
    replays=False,
)
GPU = Device(
    "cuda",
    piece_rows=8192,
    block_cells=2**26,
    block_products=10**12,
    stack_cells=2**27,
    bfloat16_products=10**8,
    replays=True,
)


def array(tensor: Tensor) -> Floats:
    return tensor.cpu().numpy()


def is_out_of_memory(error: BaseException) -> bool:
    """PyTorch's allocator has an error of its own, but CUDA's libraries also allocate."""
    return isinstance(error, torch.OutOfMemoryError) or bool(re.search("out of memory|ALLOC_FAILED", str(error)))


@contextmanager
def training_mode() -> Iterator[None]:
    """For this thread. A dead unit's momentum decays into the denormal numbers, which are a hundred times slower."""
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """Stacks run side by side instead, which is faster and makes results the same on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Replayed:
    """Launches a function's kernels as one CUDA graph, since a GPU runs small ones faster than Python can ask.

    The function must read nothing that changes, but for its arguments and tensors that are changed in place."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.seen: set[Hashable] = set()
        self.graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor], tuple[Tensor, ...]]] = {}

    def __call__(self, *arguments: Tensor) -> tuple[Tensor, ...]:
        key = tuple(each.shape for each in arguments)
        if key not in self.seen:  # libraries set themselves up on first use, which a graph cannot hold
            self.seen.add(key)
            return self.work(*arguments)
        if key not in self.graphs:
            graph, inputs = torch.cuda.CUDAGraph(), [each.clone() for each in arguments]
            with torch.cuda.graph(graph):
                self.graphs[key] = graph, inputs, self.work(*inputs)
        graph, inputs, outputs = self.graphs[key]
        torch._foreach_copy_(inputs, list(arguments))
        graph.replay()
        return tuple(each.clone() for each in outputs)
