import psutil
import pytest

from workers.memory import available


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        ("0::/", {"memory.max": "1000\n"}, 1000),
        ("0::/pod/box", {"pod/memory.max": "2000\n", "pod/box/memory.max": "max\n"}, 2000),
        ("4:memory:/unseen\n3:cpu:/", {"memory/memory.limit_in_bytes": "3000\n"}, 3000),
        ("0::/", {"memory.max": "max\n"}, psutil.virtual_memory().total),
    ],
)
def test_a_worker_counts_the_least_limit_above_it(tmp_path, groups, limits, expected):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": t for n, t in limits.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert available(tmp_path) == expected
