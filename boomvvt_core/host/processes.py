"""The processes that `accelerate launch` starts, one for each GPU."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self

from .startup import has_accelerator

if TYPE_CHECKING:  # a try-on on one GPU does without it
    from accelerate import PartialState

PATIENCE = timedelta(days=30)  # one process may finish its share long before another


def processes() -> "PartialState":
    """Call before ComfyUI starts, since this is what gives each process its own GPU."""
    from accelerate import PartialState

    return PartialState(cpu=not has_accelerator(), timeout=PATIENCE)


@dataclass(frozen=True)
class ProcessGroup:
    """This process among the others, if there are any."""

    index: int = 0
    size: int = 1

    @classmethod
    def join(cls) -> Self:
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            return cls()
        return cls(processes().process_index, processes().num_processes)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def broadcast(self, value: Any) -> Any:
        if self.size == 1:
            return value
        from accelerate.utils import broadcast_object_list

        return broadcast_object_list([value])[0]

    def gather(self, values: list[Any]) -> list[Any]:
        if self.size == 1:
            return values
        from accelerate.utils import gather_object

        return gather_object(values)

    def wait(self) -> None:
        if self.size > 1:
            processes().wait_for_everyone()

    def leave(self) -> None:
        if self.size > 1:
            processes().destroy_process_group()
