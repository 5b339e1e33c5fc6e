"""`Workspace`: one method for each use case."""

from pumice.workspace.agents import AgentOperations
from pumice.workspace.conflicts import ConflictOperations
from pumice.workspace.editing import EditOperations
from pumice.workspace.maintenance import MaintenanceOperations
from pumice.workspace.notes import NoteOperations
from pumice.workspace.records import RecordOperations
from pumice.workspace.sharing import SharingOperations
from pumice.workspace.sources import SourceOperations
from pumice.workspace.sync import SyncOperations


class Workspace(
    NoteOperations,
    EditOperations,
    SourceOperations,
    RecordOperations,
    SharingOperations,
    SyncOperations,
    ConflictOperations,
    AgentOperations,
    MaintenanceOperations,
):
    """The use cases of one vault. Each base class holds those of one subject, and none overrides another.

    A method returns a typed result, whose `to_json()` is the output of `--json`, or raises a `PumiceError`. It never
    prints, prompts or exits. Every command imports this class, so a method imports its dependencies when called.
    """
