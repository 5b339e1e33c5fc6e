"""Shared by the benchmarks: a temporary home directory, timing of whole commands, and Markdown tables."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

PUMICE = str(Path(sys.executable).with_name("pumice"))
_DIRECTORY_VARIABLES = (
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
)


@contextmanager
def use_temporary_home():
    """Yield a temporary directory, and make it the home directory of every command run inside the block."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        for name in _DIRECTORY_VARIABLES:
            os.environ[name] = f"{home}/{name.lower()}"
        for name in ("PUMICE_VAULT", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
            os.environ.pop(name, None)
        yield Path(home)


def copy_vault(vault, home):
    copy = Path(shutil.copytree(vault, home / Path(vault).name))
    os.sync()
    return copy


def clear_caches(*programs):
    """Delete the cache and configuration directories of `programs`."""
    for program in programs:
        for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            shutil.rmtree(Path(os.environ[variable], program), ignore_errors=True)


def get_cache_size(program):
    files = Path(os.environ["XDG_CACHE_HOME"], program).rglob("*")
    return sum(file.stat().st_size for file in files if file.is_file())


def run_command(*command, stdin=None, cwd=None, check=False):
    """Return the output of `command`, or exit if it fails. Exit code 1, "no results", fails only with `check`."""
    process = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, cwd=cwd)
    if process.returncode > 1 or (check and process.returncode):
        sys.exit(f"{command} failed:\n{process.stderr}")
    return process.stdout


def run_pumice(vault, *arguments, **options):
    return run_command(PUMICE, *arguments, "--vault", vault, **options)


def run_queries(command, vault, queries, *options):
    """Return the JSON result of `search` or `recall` for each of `queries`, from one process."""
    output = run_pumice(vault, command, "--queries", "-", *options, stdin="\n".join(queries))
    return [json.loads(line) for line in output.rstrip("\n").split("\n")]


def measure_medians(jobs, run_count, setup=lambda: None):
    """Return the median seconds of each job. `setup` runs, untimed, before each run.

    The runs are interleaved, so that a change in machine load affects all jobs equally.
    """
    durations_by_job = [[] for _ in jobs]
    for _ in range(run_count):
        for job, durations in zip(jobs, durations_by_job, strict=True):
            setup()
            start_time = time.perf_counter()
            job()
            durations.append(time.perf_counter() - start_time)
    return [statistics.median(durations) for durations in durations_by_job]


def measure_median(job, run_count=1, setup=lambda: None):
    return measure_medians([job], run_count, setup)[0]


def measure_peak_memory(*command):
    """Return the peak bytes of `command` and its children, with shared pages counted once."""
    peak_bytes = 0
    with psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            try:
                processes = (process, *process.children(recursive=True))
                peak_bytes = max(peak_bytes, sum(member.memory_full_info().pss for member in processes))
            except psutil.Error:  # a process exited during the sample
                continue
            time.sleep(0.01)
    return peak_bytes


def format_duration(seconds):
    if seconds >= 1:
        return f"{seconds:.2f} s"
    if seconds >= 0.01:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds * 1000:.1f} ms"


def format_megabytes(byte_count):
    return f"{byte_count / 1e6:.0f} MB"


def print_table(column_names, rows):
    for row in (column_names, ["---"] * len(column_names), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def build_comparison_row(name, seconds, baseline_name, baseline_seconds):
    """Return a table row with a time, the baseline that it is compared with, and their ratio."""
    baseline = f"{baseline_name}, {format_duration(baseline_seconds)}"
    return name, format_duration(seconds), baseline, f"{seconds / baseline_seconds:.1f}"


@contextmanager
def serve_directory(directory):
    """Serve `directory` on loopback from another process, and yield its URL."""
    options = "--bind", "127.0.0.1", "--directory", str(directory)
    command = [sys.executable, "-u", "-m", "http.server", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield re.search(r"http://[\d.:]+/", server.stdout.readline())[0]
        finally:
            server.kill()
