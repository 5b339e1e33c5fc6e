"""Reading and writing any frontmatter with PyYAML, by the YAML 1.2 rules that Obsidian uses."""

import json
import re
from typing import Any

import yaml
from frontmatter.default_handlers import YAMLHandler

from vault.markdown.frontmatter.values import (
    FIRST_YAML_LINE,
    Frontmatter,
    PropertyString,
    SpelledScalar,
    resolve_plain_scalar,
)
from vault.model import Problem, Property

MAX_DEPTH = 50
MAX_VALUES = 200_000  # counted with aliases expanded
MAX_ALIASED_CHARACTERS = 2_000_000

# Characters that YAML 1.1 rejects or treats as line breaks, and that Obsidian reads as text.
_UNSUPPORTED_CHARACTER = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
)
# libyaml also rejects these. Each is replaced with text of the same length, which preserves offsets.
_TAB_AS_SPACE = re.compile(r"^[ \t]+(?=\r?$)|^ *-[ \t]+", re.M)
_PADDING = "\U0010fffd" * 2
_QUOTED = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SURROGATE_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.I)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _InvalidYamlError(Exception):
    """Has the `problem` and `problem_mark` attributes of PyYAML's errors."""

    def __init__(self, message: str, event: Any) -> None:
        super().__init__(message)
        self.problem, self.problem_mark = message, event.start_mark


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # Obsidian indents list items

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Quote whatever either version of YAML would not read as this string.
        needs_quotes = resolve_plain_scalar(text) is not text or "[[" in text or not text.isprintable()
        node = self.represent_scalar("tag:yaml.org,2002:str", text, '"' if needs_quotes else None)
        if re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d)?", text):
            node.tag = "tag:yaml.org,2002:timestamp"  # Obsidian writes dates unquoted
        return node

    def represent_spelled_scalar(self, scalar: SpelledScalar) -> yaml.ScalarNode:
        # With the tag that the dumper would infer, it writes neither a tag nor quotes.
        tag = self.resolve(yaml.ScalarNode, scalar.text, (True, False))
        return self.represent_scalar(tag, scalar.text)


_Dumper.add_representer(SpelledScalar, _Dumper.represent_spelled_scalar)
_Dumper.add_representer(str, _Dumper.represent_text)


class ObsidianHandler(YAMLHandler):
    """python-frontmatter's stock handler reads YAML 1.1, does not allow a BOM and reports no offsets."""

    def read(self, source: str, offset: int, body_start: int, *, keep_spelling: bool) -> Frontmatter:
        """Parse the YAML in `source`, which starts at `offset` of its note."""
        try:
            return _EventReader(source, offset, keep_spelling).read_document(body_start)
        except (yaml.YAMLError, _InvalidYamlError) as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line + FIRST_YAML_LINE if mark else 1
            message = f"the frontmatter is not valid YAML ({getattr(error, 'problem', error)})"
            return Frontmatter({}, [], [], body_start, Problem("header", line, message))

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return super().export(metadata, Dumper=_Dumper, sort_keys=False, width=2**30, **kwargs)


def _combine_surrogate_escapes(pair: re.Match[str]) -> str:
    """Rewrite a surrogate pair as one 32-bit escape, padded to the same length."""
    character = json.loads(f'"{pair[0].lower()}"')
    return f"\\U{ord(character):08x}{_PADDING}"


class _EventReader:
    """Builds values from parser events, so that depth and alias expansion are limited during the parse."""

    def __init__(self, source: str, offset: int, keep_spelling: bool) -> None:
        self._keep_spelling = keep_spelling
        source = _UNSUPPORTED_CHARACTER.sub("\ufffd", source)
        if "\t" in source:
            source = _TAB_AS_SPACE.sub(lambda match: match[0].replace("\t", " "), source)
        if "\\u" in source:
            source = _QUOTED.sub(
                lambda match: _SURROGATE_PAIR.sub(_combine_surrogate_escapes, match[0]), source
            )
        self._next_event = _LOADER(source).get_event
        self._offset = offset  # of `source` in the note
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # value, value count, character count
        self._value_count = self._character_count = self._aliased_character_count = 0
        self._value_end = 0  # of the last value read, in `source`
        self._property_name = ""
        self._locations: list[Property] = []
        self._strings: list[PropertyString] = []

    def read_document(self, body_start: int) -> Frontmatter:
        self._next_event()  # stream start
        if type(self._next_event()) is yaml.StreamEndEvent:  # otherwise document start
            return Frontmatter({}, [], [], body_start)
        root_event = self._next_event()
        properties = self._read_value(root_event, 0)
        if not isinstance(properties, dict | None):
            raise _InvalidYamlError("it is not a mapping of `name: value` lines", root_event)
        self._next_event()  # document end
        if type(last_event := self._next_event()) is not yaml.StreamEndEvent:
            raise _InvalidYamlError("it contains more than one document", last_event)
        return Frontmatter(properties or {}, self._locations, self._strings, body_start)

    def _read_value(self, event: Any, depth: int, *, is_visible: bool = False) -> Any:
        """Read the value that starts with `event`.

        `is_visible` says that Obsidian's property editor shows it. Only such a value can be a tag or a link.
        """
        event_type = type(event)
        values_before, characters_before = self._value_count, self._character_count
        self._value_count += 1
        if depth > MAX_DEPTH:
            raise _InvalidYamlError(f"it is nested deeper than {MAX_DEPTH} levels", event)
        if self._value_count > MAX_VALUES or self._aliased_character_count > MAX_ALIASED_CHARACTERS:
            raise _InvalidYamlError("it expands to too many values", event)
        value: Any
        if event_type is yaml.ScalarEvent:
            value = self._read_scalar(event, is_visible)
        elif event_type is yaml.AliasEvent:
            return self._read_alias(event)
        elif event_type is yaml.SequenceStartEvent:
            value = []
            while type(child := self._next_event()) is not yaml.SequenceEndEvent:
                value.append(self._read_value(child, depth + 1, is_visible=is_visible and depth == 1))
        else:
            value = {}
            while type(child := self._next_event()) is not yaml.MappingEndEvent:
                self._read_entry(value, child, depth + 1)
        if event_type is not yaml.ScalarEvent and event.flow_style:
            self._value_end = child.end_mark.index
        if event.anchor:
            value_count = self._value_count - values_before
            self._anchors[event.anchor] = value, value_count, self._character_count - characters_before
        return value

    def _read_scalar(self, event: Any, is_visible: bool) -> Any:
        self._value_end = event.end_mark.index
        self._character_count += len(event.value)
        is_string = event.style or event.tag == "tag:yaml.org,2002:str"
        value = event.value.replace(_PADDING, "") if is_string else resolve_plain_scalar(event.value)
        if is_visible and type(value) is str:
            quote = event.style if event.style in ("'", '"') else ""
            start = self._offset + event.start_mark.index + len(quote)
            end = self._offset + self._value_end - len(quote)
            line = event.start_mark.line + FIRST_YAML_LINE
            self._strings.append(PropertyString(self._property_name, value, line, (start, end), quote))
        if self._keep_spelling and isinstance(value, int | float):
            return SpelledScalar(event.value)
        return value

    def _read_alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise _InvalidYamlError(f"the alias *{event.anchor} has no anchor", event)
        value, value_count, character_count = self._anchors[event.anchor]
        self._value_count += value_count
        self._character_count += character_count
        self._aliased_character_count += character_count
        self._value_end = event.end_mark.index
        if self._value_count > MAX_VALUES or self._aliased_character_count > MAX_ALIASED_CHARACTERS:
            raise _InvalidYamlError("its aliases expand to too many values", event)
        return value

    def _read_entry(self, mapping: dict[str, Any], key_event: Any, depth: int) -> None:
        """Read one key and its value into `mapping`."""
        key = self._read_value(key_event, depth)
        # `{{date}}` is a mapping whose key is a mapping; Obsidian converts such a key to a string.
        name = key_event.value if type(key_event) is yaml.ScalarEvent else _format_key(key)
        if name in mapping:
            raise _InvalidYamlError(f"duplicate key '{name}'", key_event)
        key_span = self._offset + key_event.start_mark.index, self._offset + self._value_end
        is_property = depth == 1
        if is_property:
            self._property_name = name
        value_event = self._next_event()
        mapping[name] = self._read_value(value_event, depth, is_visible=is_property)
        if is_property:
            value_span = self._offset + value_event.start_mark.index, self._offset + self._value_end
            line = key_event.start_mark.line + FIRST_YAML_LINE
            self._locations.append(Property(name, line, key_span, value_span))


def _format_key(key: Any) -> str:
    if not isinstance(key, dict | list):
        return str(key)
    items = ", ".join(map(_format_key, key))
    return f"{{ {items} }}" if isinstance(key, dict) else f"[ {items} ]"
