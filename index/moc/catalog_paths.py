"""The vault paths of the catalog's two files."""

DATA_FILE = "_index.yaml"
HOME_PAGE = "index.md"
