"""`move.json`: the plan of the last move, saved before the first change so that a killed run can be resumed."""

from typing import Any, NamedTuple, Self

from pumice.edit.move.planner import MovePlan, Rewrite
from vault.root import Vault
from vault.storage.json_state import load_json_as, save_json

_FILE_NAME = "move.json"
_RECOVERY_HINT = "Delete it, then run `pumice lint` to find any links that an interrupted move left broken."


class MoveJournal(NamedTuple):
    arguments: list[str]  # the command's NOTE and NEW; empty if the move failed
    plan: MovePlan  # stored without its rewrites once the move is finished
    is_finished: bool

    def to_json(self) -> dict[str, Any]:
        rewrites = []
        if not self.is_finished:
            rewrites = [
                [rewrite.path, rewrite.old_text, rewrite.new_text, rewrite.link_count]
                for rewrite in self.plan.rewrites
            ]
        return {
            "typed": self.arguments,
            "plan": [self.plan.old_path, self.plan.new_path, rewrites],
            "warnings": self.plan.warnings,
            "finished": self.is_finished,
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        match {"warnings": [], **fields}:
            case {
                "typed": list(arguments),
                "plan": [str(old_path), str(new_path), list(rewrites)],
                "warnings": list(warnings),
                "finished": bool(is_finished),
            }:
                plan = MovePlan(
                    old_path, new_path, list(map(_parse_rewrite, rewrites)), list(map(str, warnings))
                )
                return cls(arguments, plan, is_finished)
        raise ValueError("a field is missing or has the wrong type")


def load_move_journal(vault: Vault) -> MoveJournal | None:
    """Return None if there was no move yet. Raise `OperationError` if the file is corrupt or has a newer format."""
    return load_json_as(
        vault.state_directory / _FILE_NAME, MoveJournal.from_json, recovery_hint=_RECOVERY_HINT
    )


def save_move_journal(vault: Vault, journal: MoveJournal) -> None:
    save_json(vault.state_directory / _FILE_NAME, journal.to_json())


def _parse_rewrite(value: object) -> Rewrite:
    match value:
        case [str(path), str(old_text), str(new_text), int(link_count)]:
            return Rewrite(path, old_text, new_text, link_count)
    raise ValueError("a rewrite must be [path, old text, new text, link count]")
