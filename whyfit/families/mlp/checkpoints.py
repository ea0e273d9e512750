"""Networks in mid-training, on disk. Each file is named by all that its network depends on."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from whyfit.budget import Budget
from whyfit.families.mlp.member import Member, Progress
from whyfit.families.mlp.schedule import Pace
from whyfit.figures import Epoch
from whyfit.host import Host

FORMAT_VERSION = 1
SHORTEST_PAUSE, LONGEST_PAUSE = 2.0, 60.0


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    began: float

    @classmethod
    def of(cls, host: Host) -> "Checkpoints | None":
        return cls(host.checkpoints, host.began) if host.checkpoints else None

    def pause(self) -> Budget:
        """Until the next one is due. A death costs about a tenth of the time so far."""
        return Budget.of(min(max((time.monotonic() - self.began) / 10, SHORTEST_PAUSE), LONGEST_PAUSE))

    def write(self, members: Sequence[Member]) -> None:
        if time.monotonic() - self.began < SHORTEST_PAUSE:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        for member in members:
            if member.progress.epoch and member.progress.ending != "out of time":  # which stops in mid-epoch
                about = json.dumps(vars(member.progress) | {"arrays": None}, default=vars)
                with NamedTemporaryFile(dir=self.folder, delete=False) as file:
                    file.write(save(member.progress.arrays, {"about": about}))
                Path(file.name).replace(self._path(member))

    def restore(self, member: Member) -> bool:
        """False if there is none, or if a power cut spoiled it."""
        if not self.folder.exists():
            return False
        try:
            with safe_open(self._path(member), "numpy") as file:
                about = json.loads(file.metadata()["about"])
                about["arrays"] = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError):
            return False
        about["listed"] = [Epoch(**each) for each in about["listed"]]
        member.progress = Progress(
            **about | {"pace": Pace(**about["pace"]), "kept": about["kept"] and Epoch(**about["kept"])}
        )
        return True

    def _path(self, member: Member) -> Path:
        lesson = member.material.lesson
        key = [
            FORMAT_VERSION,
            member.params.model_dump(),
            member.material.digest,
            member.seed,
            lesson.repeat,
            lesson.fold,
        ]
        return self.folder / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.safetensors"
