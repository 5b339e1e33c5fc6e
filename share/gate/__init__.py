"""Deciding which files may leave the vault, and with which bytes."""
