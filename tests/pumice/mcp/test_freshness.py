"""A running MCP server answers as a fresh index does, immediately after each change."""

import asyncio
import errno
import os
import sys

import pytest
from mcp import Client

from pumice.mcp.server import build_server
from pumice.workspace.redacted import RedactedWorkspace
from tests.index.resident.random_changes import QUERY, RandomChanges, overflow_event_queue, query_fresh_index

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")


def check_random_changes(notes, seed, change_count, before_change=lambda index: None):
    async def run_client():
        changes = RandomChanges(notes.root, seed)
        async with Client(build_server(RedactedWorkspace(notes.vault, notes.root))) as client:
            await client.call_tool("search", {"query": QUERY})
            for index in range(change_count):
                before_change(index)
                change_names = [changes.apply_change() for _ in range(1 + index % 3)]
                result = await client.call_tool("search", {"query": QUERY, "limit": 0})
                assert result.structured_content == query_fresh_index(notes.root), (index, change_names)

    asyncio.run(run_client())


@pytest.mark.parametrize("seed", range(3))
def test_answers_are_fresh_after_random_changes(notes, seed):
    check_random_changes(notes, seed, change_count=60)


@linux_only
def test_answers_are_fresh_after_a_queue_overflow(notes):
    def overflow_periodically(index):
        if index % 3 == 0:
            overflow_event_queue(notes.root)

    check_random_changes(notes, seed=3, change_count=24, before_change=overflow_periodically)


@linux_only
@pytest.mark.parametrize("available_count", [0, 12])
def test_answers_are_fresh_with_no_watches_left(notes, monkeypatch, available_count):
    from inotify_simple import INotify

    add_watch, requested_paths = INotify.add_watch, []

    def add_limited_watch(inotify, path, mask):
        requested_paths.append(path)
        if len(requested_paths) > available_count:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return add_watch(inotify, path, mask)

    monkeypatch.setattr(INotify, "add_watch", add_limited_watch)
    check_random_changes(notes, seed=4, change_count=30)
    assert len(requested_paths) > available_count
