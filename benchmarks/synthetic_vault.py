"""Generating a multiple of a real vault, with a vocabulary and link graph that grow with it."""

import os
import re
from functools import partial
from pathlib import Path
from random import Random
from zlib import crc32

_LINK_OR_LONG_WORD = re.compile(r"\[\[([^\]|#\n]+)|(?<=[a-z] )[a-z]{7,}(?= )")


def generate_vault(source, target, copy_count):
    """Write `copy_count` copies of the notes in `source` to `target`, and return `target`.

    Each copy has its own note names and alters a quarter of the long words. One link in five goes to a random copy.
    """
    notes = {
        path.relative_to(source): path.read_text(errors="replace")
        for path in sorted(Path(source).rglob("*.md"))
        if not any(part.startswith(".") for part in path.relative_to(source).parts)
    }
    random = Random(0)

    def rewrite_match(copy_index, match):
        if link_target := match[1]:
            target_index = random.randrange(copy_count) if random.random() < 0.2 else copy_index
            return f"[[{link_target.rpartition('/')[2]} {_get_suffix(target_index)}"
        word = match[0]
        if crc32(f"{copy_index}{word}".encode()) % 4 == 0:
            return word + _get_suffix(copy_index)
        return word

    for copy_index in range(copy_count):
        for path, text in notes.items():
            note = target / f"Part {copy_index}" / path.with_stem(f"{path.stem} {_get_suffix(copy_index)}")
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(_LINK_OR_LONG_WORD.sub(partial(rewrite_match, copy_index), text))
    (target / ".obsidian").mkdir()
    os.sync()
    return target


def _get_suffix(copy_index):
    return "bdfgklmnprstvz"[copy_index % 14] + "aeiou"[copy_index // 14 % 5]
