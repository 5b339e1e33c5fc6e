"""Detect a repo's dependencies, licence and languages. No code from the repo is executed."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from vault.paths import get_extension

_EXTENSIONS_BY_LANGUAGE = {
    "Python": "py pyi", "JavaScript": "js mjs cjs jsx", "TypeScript": "ts tsx", "Rust": "rs", "Go": "go", "C": "c h",
    "C++": "cc cpp cxx hpp", "C#": "cs", "Java": "java", "Kotlin": "kt", "Swift": "swift", "Ruby": "rb", "PHP": "php",
    "Shell": "sh bash", "HTML": "html", "CSS": "css scss", "Lua": "lua", "R": "r", "Scala": "scala", "Dart": "dart",
    "Haskell": "hs", "Elixir": "ex exs", "Zig": "zig", "Vue": "vue", "SQL": "sql", "Julia": "jl", "OCaml": "ml",
}  # fmt: skip
# The first match wins.
_PHRASES_BY_LICENCE = {
    "AGPL-3.0": "gnu affero general public license version 3",
    "LGPL": "gnu lesser general public license version",
    "GPL-3.0": "gnu general public license version 3",
    "GPL-2.0": "gnu general public license version 2",
    "Apache-2.0": "apache license version 2",
    "MPL-2.0": "mozilla public license version 2",
    "MIT": "permission is hereby granted free of charge",
    "BSD-3-Clause": "neither the name of",
    "BSD-2-Clause": "redistribution and use in source and binary forms",
    "ISC": "permission to use copy modify and or distribute",
    "Unlicense": "free and unencumbered software",
}


def _parse_pyproject(text: str) -> list[str]:
    document = tomllib.loads(text)
    poetry_dependencies = document.get("tool", {}).get("poetry", {}).get("dependencies", {})
    return [
        *document.get("project", {}).get("dependencies", []),
        *(name for name in poetry_dependencies if name != "python"),
    ]


def _parse_cargo_manifest(text: str) -> list[str]:
    document = tomllib.loads(text)
    package_dependencies = document.get("dependencies", {})
    return list(document.get("workspace", {}).get("dependencies", package_dependencies))


def _parse_json_manifest(keys: Sequence[str], text: str) -> list[str]:
    document = json.loads(text)
    return [f"{name} {constraint}" for key in keys for name, constraint in document.get(key, {}).items()]


def _find_matches(pattern: str, text: str) -> list[str]:
    return [match.strip() for match in re.findall(pattern, text, re.M)]


MANIFEST_PARSERS: dict[str, Callable[[str], list[str]]] = {
    "pyproject.toml": _parse_pyproject,
    "requirements.txt": partial(_find_matches, r"^(\w[^#\n]*)"),
    "package.json": partial(_parse_json_manifest, ["dependencies", "devDependencies"]),
    "composer.json": partial(_parse_json_manifest, ["require"]),
    "Cargo.toml": _parse_cargo_manifest,
    "go.mod": partial(_find_matches, r"^(?:require |\t)(\S+ v\S+)$"),
    "Gemfile": partial(_find_matches, r"""^\s*gem ['"]([^'"]+)"""),
    "pom.xml": partial(_find_matches, r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]+)"),
}


def parse_dependencies(manifest_name: str, text: str) -> list[str]:
    """Return the dependencies in the manifest `text`. An invalid manifest has none, and is not an error."""
    try:
        return [str(dependency) for dependency in MANIFEST_PARSERS[manifest_name](text)]
    except ValueError, TypeError, AttributeError, RecursionError:
        return []


def detect_licence(text: str) -> str:
    """Return the name of the licence `text`, or its first line if it is not recognized."""
    words = " ".join(re.findall(r"\w+", text[:3000].lower()))
    first_line = text.strip().partition("\n")[0][:60]
    return next((name for name, phrase in _PHRASES_BY_LICENCE.items() if phrase in words), first_line)


def compute_language_shares(sizes: Mapping[str, int]) -> list[tuple[str, float]]:
    """Return the six largest languages, each with its fraction of the source bytes, from file `sizes` by path."""
    languages_by_extension = {
        extension: language
        for language, extensions in _EXTENSIONS_BY_LANGUAGE.items()
        for extension in extensions.split()
    }
    byte_counts: Counter[str] = Counter()
    for path, size in sizes.items():
        if size and (language := languages_by_extension.get(get_extension(path))):
            byte_counts[language] += size
    return [(language, size / byte_counts.total()) for language, size in byte_counts.most_common(6)]
