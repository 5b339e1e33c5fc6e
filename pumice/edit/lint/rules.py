"""The lint rules and their severities."""

import re
from typing import NamedTuple

from vault.config.settings import Settings
from vault.errors import validate_choice

LEGACY_PROPERTIES = {"tag": "tags", "alias": "aliases", "cssclass": "cssclasses"}  # with their replacements
TEMPLATE_PLACEHOLDER = re.compile(r"\{\{|<%|\$\{")  # no rule applies to a value that contains one

ERROR, WARNING, INFO = "error", "warning", "info"
DEFAULT_SEVERITIES = {
    "invalid-frontmatter": ERROR,
    "invalid-canvas": ERROR,
    "not-utf8": ERROR,
    "unreadable": ERROR,
    "broken-link": ERROR,
    "broken-embed": ERROR,
    "case-collision": ERROR,
    "broken-heading": WARNING,
    "broken-block": WARNING,
    "ambiguous-link": WARNING,
    "unlinkable-name": WARNING,
    "unportable-name": WARNING,
    "legacy-field": WARNING,
    "empty-tags": WARNING,
    "invalid-tag": WARNING,
    "duplicate-source": WARNING,
    "deep-nesting": WARNING,
    "ambiguous-name": INFO,
    "missing-frontmatter": INFO,
    "orphan": INFO,
}


class Finding(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


def get_rule_severities(settings: Settings) -> dict[str, str]:
    """Return the severity of each enabled rule. In `settings`, ignore overrides errors, which overrides warnings."""
    severities = dict(DEFAULT_SEVERITIES)
    for name in settings.lint_warnings:
        severities[parse_rule_name(name)] = WARNING
    for name in settings.lint_errors:
        severities[parse_rule_name(name)] = ERROR
    for name in settings.lint_ignore:
        severities.pop(parse_rule_name(name), None)
    return severities


def parse_rule_name(raw_name: str) -> str:
    """Return the rule that `raw_name` denotes, accepting `_` for `-`, or raise `InputError`."""
    return validate_choice(raw_name.replace("_", "-"), DEFAULT_SEVERITIES, "lint rule")
