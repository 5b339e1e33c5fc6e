"""Reading and writing memory records."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import validate_choice

if TYPE_CHECKING:
    from pumice.agent.record_writer import CreatedRecord, ForgottenRecord, RecordFields, SensitivityChange
    from pumice.workspace.results.records import RecordDetails, RecordList


class RecordOperations(WorkspaceBase):
    _written_by = ""  # stored in each new record; see `Record.written_by`

    def add_record(self, fields: RecordFields, body: str = "") -> CreatedRecord:
        from pumice.agent.record_writer import create_record

        return create_record(
            self._load_snapshot(), fields, body, self.working_directory, written_by=self._written_by
        )

    def supersede_record(
        self, id_prefix: str, fields: RecordFields, body: str | None = None
    ) -> CreatedRecord:
        """Replace a record with a new one. A field or `body` that is None is inherited, and so are its opt-ins."""
        from pumice.agent.record_writer import supersede_record
        from share.sync.consent import inherit_opt_ins

        store = self._load_record_store()
        old_record = store.find_record(id_prefix)
        old_state = store.get_state(old_record)
        created = supersede_record(
            store, id_prefix, fields, body, self.working_directory, written_by=self._written_by
        )
        inherit_opt_ins(self.vault, old_record, old_state, created.record)
        return created

    def forget_record(self, id_prefix: str) -> ForgottenRecord:
        from pumice.agent.record_writer import forget_record

        record = self._load_record_store().find_record(id_prefix)
        return forget_record(self.vault, record)

    def raise_sensitivity(self, id_prefix: str, sensitivity: str) -> SensitivityChange:
        from pumice.agent.record_writer import raise_sensitivity

        store = self._load_record_store()
        return raise_sensitivity(store, store.find_record(id_prefix), sensitivity)

    def read_record(self, id_prefix: str) -> RecordDetails:
        from pumice.workspace.results.records import RecordDetails, RecordEntry

        store = self._load_record_store()
        record = store.find_record(id_prefix)
        history = [RecordEntry.from_store(store, version) for version in store.get_history(record)]
        return RecordDetails(RecordEntry.from_store(store, record), store.read_body(record), history)

    def list_records(
        self,
        *,
        record_type: str | None = None,
        scope: str | None = None,
        tags: Sequence[str] = (),
        project: str | None = None,
        status: str | None = None,
        include_retired: bool = False,
    ) -> RecordList:
        """List the undamaged records that match every filter, oldest first.

        `status` defaults to active, or with `include_retired` to any status.
        """
        from index.search.filters import filter_documents
        from pumice.workspace.results.records import RecordEntry, RecordList
        from vault.records import ACTIVE, SCOPES, STATUSES, TYPES

        if record_type:
            record_type = validate_choice(record_type, TYPES, "type")
        if scope:
            scope = validate_choice(scope, SCOPES, "scope")
        if status:
            status = validate_choice(status, STATUSES, "status")
        elif not include_retired:
            status = ACTIVE
        store = self._load_record_store()
        tagged_docs = filter_documents(store.snapshot, tags=tags) if tags else store.records
        records = [
            record
            for doc, record in store.records.items()
            if doc in tagged_docs
            and not record.error
            and (not record_type or record.type == record_type)
            and (not scope or record.scope == scope)
            and (not project or record.project == project)
            and (not status or store.get_state(record).status == status)
        ]
        records.sort(key=lambda record: (record.created, record.id))
        return RecordList([RecordEntry.from_store(store, record) for record in records])
