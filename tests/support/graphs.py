"""CUDA graphs' rules on a CPU: a capture changes nothing, and a replay repeats its operations on the same memory."""

from contextlib import contextmanager

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

READS_THE_HOST = ("item", "_local_scalar_dense", "is_nonzero", "nonzero", "lift_fresh")


def install(monkeypatch):
    """Gives a list that grows with each replay."""
    replays = []

    class Graph(TorchDispatchMode):
        def __init__(self):
            super().__init__()
            self.calls, self.overwritten = [], []

        def __torch_dispatch__(self, operation, types, arguments=(), named=None):
            assert operation.overloadpacket.__name__ not in READS_THE_HOST
            schema = operation._schema.arguments
            given = dict(zip((each.name for each in schema), arguments, strict=False)) | (named or {})
            written = [given.get(each.name) for each in schema if each.alias_info and each.alias_info.is_write]
            self.overwritten += [(each, each.clone()) for each in tree_leaves(written) if each is not None]
            self.calls.append((operation, arguments, named or {}, operation(*arguments, **named or {})))
            return self.calls[-1][-1]

        def replay(self):
            replays.append(self)
            for operation, arguments, named, recorded in self.calls:
                for old, new in zip(tree_leaves(recorded), tree_leaves(operation(*arguments, **named)), strict=True):
                    if old is not None and old.data_ptr() != new.data_ptr():
                        old.copy_(new)

    @contextmanager
    def capture(graph):
        with graph:
            yield
        for tensor, before in reversed(graph.overwritten):
            tensor.copy_(before)

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    return replays
