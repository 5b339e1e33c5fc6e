"""Transports: git remotes and plain directories."""
