from index.refresh import load_snapshot, resident_indexes
from pumice.daemon.residents import MAX_RESIDENT_VAULTS, ResidentVaults
from tests.helpers import Notes


def test_least_recently_used_vault_is_released(tmp_path):
    vaults = [Notes(tmp_path / str(index)).vault for index in range(MAX_RESIDENT_VAULTS + 1)]
    residents = ResidentVaults()
    try:
        residents.register_vault(vaults[0])
        snapshot = load_snapshot(vaults[0])
        for vault in (*vaults[1:-1], vaults[0], vaults[-1]):
            residents.register_vault(vault)
        assert set(resident_indexes) == {vault.root for vault in vaults} - {vaults[1].root}
        assert load_snapshot(vaults[0]) is snapshot
    finally:
        while resident_indexes:
            resident_indexes.popitem()[1].close()
