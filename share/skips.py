"""Why a pull skipped a remote file."""

from enum import Enum, auto
from typing import NamedTuple


class SkipCause(Enum):
    CASE_COLLISION = auto()  # sets the sync status to `collision`
    UNSAFE_PATH = auto()
    UNSUPPORTED_TYPE = auto()
    TOO_LARGE = auto()
    INVALID_CONTENT = auto()
    CONCURRENT_CHANGE = auto()
    PLACEHOLDER = auto()


class SkipReason(NamedTuple):
    cause: SkipCause
    message: str
