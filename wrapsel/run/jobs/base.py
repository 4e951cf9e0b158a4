"""What every job has in common."""

import time
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from wrapsel.errors import WrapselError, out_of_memory
from wrapsel.records.schema import Record
from wrapsel.run.stoppable import patience
from wrapsel.run.study import FINAL, Study
from wrapsel.settings.secrets import concealed

Result = TypeVar("Result", bound=Record)


@dataclass(frozen=True)
class Job(ABC, Generic[Result]):
    """A second or more of work on one part of a study. It gives the same result anywhere."""

    stage: ClassVar[str]
    result_type: ClassVar[type[Record]]

    part: int
    needed: bool = field(kw_only=True, default=False)
    """The run cannot do without it, so it gives a result even when the time is up."""
    deadline: float | None = field(kw_only=True, default=None)

    @property
    def label(self) -> str:
        """What sets this job apart from the others of its stage and part."""
        return "winner"

    def effort(self, study: Study) -> float:
        """A rough cost beside the other jobs of its stage."""
        return 1.0

    @property
    def name(self) -> str:
        part = "final" if self.part == FINAL else f"fold-{self.part + 1}"
        return f"{self.stage}-{part}-{self.label}"

    def __call__(self, study: Study) -> Result:
        with warnings.catch_warnings():
            # A search tries poor models on purpose; their scores say all that is needed.
            # One filter only, since a forest installs each of them again for every tree.
            warnings.resetwarnings()
            warnings.simplefilter("ignore")
            secrets = study.settings.secrets
            try:
                # An estimator's error may quote its parameters.
                return concealed(self.run(study), secrets)
            except MemoryError:
                raise out_of_memory(f"The job {self.name}") from None
            except WrapselError as error:
                raise concealed(error, secrets) from None

    def time_limit(self, study: Study) -> float | None:
        """Seconds from now, after which a job that has not ended is taken to hang."""
        seconds = patience(study.settings)
        return seconds and seconds + max(0, (self.deadline or 0) - time.time())

    @abstractmethod
    def run(self, study: Study) -> Result: ...
