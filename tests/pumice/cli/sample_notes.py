"""A small vault with frontmatter, headings, links and an orphan."""

SAMPLE_FILES = {
    "Rocks/Pumice.md": "---\ntype: rock\ntags: [geo/volcanic]\n---\n# Why\nIt floats on [[Water]] and [[Air]].\n# Uses\nSoap.\n",
    "Water.md": "Wet #geo",
    "Alone.md": "nothing",
}
