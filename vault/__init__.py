"""Notes on disk: parsing, link resolution, settings and safe writes."""
