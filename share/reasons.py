"""Why a file is not sent."""

from enum import Enum, StrEnum, auto
from typing import NamedTuple


class ReasonCode(StrEnum):
    """The values are documented and printed by `--json`, so they must not change."""

    PRIVATE_PATH = "private_always_path"
    PRIVATE_TYPE = "private_always_type"
    NOT_SHARED = "not_shared"
    NOT_SHAREABLE = "not_shareable"
    ORIGIN_BRACKET = "origin_bracket"
    INVALID_FRONTMATTER = "invalid_frontmatter"
    INVALID_JSON = "invalid_json"
    UNCLOSED_COMMENT = "unclosed_comment"
    SECRET = "secret"
    CASE_COLLISION = "case_collision"
    SESSION_SCOPE = "session_scope"
    CLIENT_SCOPE = "client_scope"
    OTHER_PROJECT = "other_project"
    NO_OPT_IN = "scope_not_authorized"
    SENSITIVITY = "sensitivity"
    FORGOTTEN = "forgotten"
    # The sync planners produce these, not the gate.
    NEEDS_CONFIRMATION = "needs_confirmation"
    RETRACTED = "retracted"
    MASS_REMOVAL = "mass_removal"
    REVERTED = "reverted"
    NEEDS_PULL = "needs_pull"
    NOT_IN_VAULT = "not_in_vault"


class Effect(Enum):
    """What a reason does besides preventing the file from being sent."""

    EXCLUDE = auto()  # nothing: sync reports nothing, and an existing remote copy stays
    RETRACT = auto()  # the user's own rule or label forbids it, so an existing remote copy is removed
    HOLD = auto()  # it needs a fix, so sync reports it; an existing remote copy stays
    RETRACT_AND_HOLD = auto()


_RETRACTING_EFFECTS = (Effect.RETRACT, Effect.RETRACT_AND_HOLD)
_HOLDING_EFFECTS = (Effect.HOLD, Effect.RETRACT_AND_HOLD)


class Reason(NamedTuple):
    name: ReasonCode
    message: str
    fix: str
    effect: Effect

    @property
    def retracts(self) -> bool:
        return self.effect in _RETRACTING_EFFECTS

    @property
    def holds(self) -> bool:
        return self.effect in _HOLDING_EFFECTS

    def to_json(self) -> dict[str, str]:
        return {"reason": self.name.value, "message": self.message, "fix": self.fix}


def build_secret_reason(rule: str, line: int, fingerprint: str) -> Reason:
    return Reason(
        ReasonCode.SECRET,
        f"line {line} looks like a secret ({rule})",
        f"Remove it, or if it is not a secret run `pumice share waive {fingerprint}`.",
        Effect.HOLD,
    )


def get_hold_reasons(reasons: list[Reason]) -> list[Reason]:
    """Return the reasons to report: all of them if each one holds, otherwise none.

    Errors in a file that would not be sent anyway need no action.
    """
    return reasons if all(reason.holds for reason in reasons) else []
