"""Stock Whoosh, bare Tantivy and ripgrep, each in a new process. Usage: baselines.py VAULT

They index plain text: no properties, no links, and no check for changed files.
"""

import shutil
import sys
from pathlib import Path

from harness import (
    PUMICE,
    clear_caches,
    copy_vault,
    format_duration,
    measure_median,
    print_table,
    run_command,
    use_temporary_home,
)

_PREAMBLE = "import sys, pathlib; vault, directory = sys.argv[1:]\n"
_FOR_EACH_NOTE = "for note in pathlib.Path(vault).rglob('*.md'): "
_ENGINES = {
    "Stock Whoosh": (
        "from whoosh import fields, index\n"
        "writer = index.create_in(directory, fields.Schema(path=fields.STORED, text=fields.TEXT)).writer()\n"
        f"{_FOR_EACH_NOTE}writer.add_document(path=str(note), text=note.read_text(errors='replace'))\n"
        "writer.commit()",
        "from whoosh import index\n"
        "print(list(index.open_dir(directory).searcher().find('text', 'note link', limit=10)))",
    ),
    "Bare Tantivy": (
        "import tantivy\n"
        "schema = tantivy.SchemaBuilder().add_text_field('path', stored=True).add_text_field('text').build()\n"
        "writer = tantivy.Index(schema, directory).writer()\n"
        f"{_FOR_EACH_NOTE}"
        "writer.add_document(tantivy.Document(path=str(note), text=note.read_text(errors='replace')))\n"
        "writer.commit()",
        "import tantivy; index = tantivy.Index.open(directory)\n"
        "print(index.searcher().search(index.parse_query('+note +link', ['text']), 10).hits)",
    ),
}

with use_temporary_home() as home:
    vault, index_directory = copy_vault(sys.argv[1], home), home / "index"

    def clear_indexes():
        clear_caches("pumice")
        shutil.rmtree(index_directory, ignore_errors=True)
        index_directory.mkdir()

    def measure_engine(name, build_command, search_command):
        build_time = "none"
        if build_command:
            build_time = format_duration(
                measure_median(lambda: run_command(*build_command, check=True), setup=clear_indexes)
            )
        return (
            name,
            build_time,
            format_duration(measure_median(lambda: run_command(*search_command, check=True), 9)),
        )

    def build_python_command(code):
        return sys.executable, "-c", _PREAMBLE + code, vault, index_directory

    reindex_command = PUMICE, "reindex", "--no-catalog", "--vault", vault
    rows = [measure_engine("Pumice", reindex_command, (PUMICE, "search", "note link", "--vault", vault))]
    for name, (build_code, search_code) in _ENGINES.items():
        rows.append(measure_engine(name, build_python_command(build_code), build_python_command(search_code)))
    rows.append(measure_engine("ripgrep", None, ("rg", "-il", "note link", vault)))
    print_table((Path(sys.argv[1]).name, "First index", "Search"), rows)
