"""Detecting credentials in text. A result names the rule and the line, never the value."""

import re
from binascii import a2b_base64
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from vault.markdown.edits import apply_edits
from vault.model import Span

# Every pattern starts with a literal, which `_iter_matches` tests first.
_TOKEN_PATTERNS = {
    "aws_key": (r"A[KS]IA[0-9A-Z]{16}\b",),
    "github_token": (r"gh[pousr]_[A-Za-z0-9]{30,}", r"github_pat_\w{30,}"),
    "anthropic_key": (r"sk-ant-[\w-]{20,}",),
    "openai_key": (r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})",),
    "google_key": (r"AIza[\w-]{30,}", r"GOCSPX-[\w-]{20,}", r"ya29\.[\w-]{30,}"),
    "slack_token": (r"x(?:ox[abeprs]|app)-\d[\w-]{10,}", r"hooks\.slack\.com/services/T\w+/B\w+/\w{16,}"),
    "stripe_key": (r"k_(?<=\b[sr]k_)(?:live|test)_[A-Za-z0-9]{16,}", r"whsec_[A-Za-z0-9]{24,}"),
    "gitlab_token": (r"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent|imt|ft)-[\w-]{20,}",),
    "npm_token": (r"npm_[A-Za-z0-9]{36,}",),
    "pypi_token": (r"pypi-AgE[\w-]{50,}",),
    "huggingface_token": (r"hf_[A-Za-z0-9]{30,}",),
    "sendgrid_key": (r"SG\.[\w-]{20,24}\.[\w-]{39,}",),
    "digitalocean_token": (r"do[opr]_v1_[0-9a-f]{64}",),
    "vault_token": (r"hv[sb]\.[\w-]{24,}",),
    "age_key": (r"AGE-SECRET-KEY-1[0-9A-Z]{58}",),
    "discord_webhook": (r"discord(?:app)?\.com/api/webhooks/\d{17,20}/[\w-]{60,}",),
    "private_key": (
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[^-]|-(?!----))*+(?:-----END[A-Z ]+-----)?",
    ),
    # A run that is not a token also matches, as `miss`, so that it is not rescanned from each `eyJ` in it.
    "jwt": (r"eyJ[\w-]{8,}+(?:\.eyJ[\w-]{4,}+\.[\w-]{8,}|(?P<miss>))",),
}
_OPERATOR = r"""["'`*]{0,3}[ \t]*(?::=|=>|::|[:=])[ \t]*["'`*]{0,3} ?"""
_ASSIGNMENT = rf"{_OPERATOR}(?P<value>[\w./+~=-]{{16,}})(?![\w(])"
_PASSWORD = r"""(?P<value>[^\s"'`,;<>()\[\]{}\\]{8,200}+)(?![(\[{])"""
# These run on lower-cased text. A value counts only if it is no placeholder and passes `_is_credential`.
_VALUE_PATTERNS = {
    "bearer_token": (r"bearer[ \t]+(?P<value>[\w.~+/=-]{20,})",),
    "basic_auth": (r"basic[ \t]+(?P<value>[a-z0-9+/]{8,}+={0,2})",),
    "azure_key": (
        rf"accountkey{_ASSIGNMENT}",
        rf"sharedaccesskey{_ASSIGNMENT}",
        r"sig=(?<=[?&;]sig=)(?P<value>[a-z0-9%+/]{43,}(?:(?<=%3d)|=))",
    ),
    "api_key": (
        rf"api[_ -]?(?:key|token|secret){_ASSIGNMENT}",
        rf"secret(?:[_-]?(?:access[_-]?)?key(?:_base)?)?{_ASSIGNMENT}",
        # A bare `token` in a query string is usually part of a public link to an image.
        rf"token(?<![?&;]token){_ASSIGNMENT}",
        r"authorization: token (?P<value>[\w.~+/=-]{20,})",
    ),
    "url_password": (r"://[^\s/:@]{0,200}+:(?P<value>[^\s/@]{1,200}+)@[\w\[]",),
    "password": (
        rf"pass(?:w(?:or)?d|wort|phrase|(?<=_pass)){_OPERATOR}{_PASSWORD}",
        rf"pwd(?<![?&]pwd){_OPERATOR}{_PASSWORD}",  # not the invitation link of a meeting
        rf"""--password ["']?{_PASSWORD}""",
    ),
}
# A path, a URL, a variable, an attribute access or a password hash.
_NON_PASSWORD = re.compile(
    r"^[/~.!@#]\D*$|^[/~]|^\w+://|^[a-z_]+(?:\.[a-z_]\w*)+$|^[a-z]+(?:[_-][a-z]+)+\d?$", re.I
)
_POSSIBLE_PASSWORD = (
    r"""(?i)((?:passw(?:or)?d|pwd|passphrase|secret|token)["']?(?: *[:=] *| is )["'`]?|(?: -u| --user) \w+:)"""
    r"""([^\s"'`(\[$<{]{6,})(?![^\s"'`])"""
)
_PLACEHOLDER = re.compile(
    r"^(?:pass(?:word|wd)?|pwd?|secret|token|x+|\*+|\.+)$|^[$<{%]|your|xxxx|placeholder|_here|-here"
)
_FIRST_CJK_CHARACTER = (
    "\u2e80"  # prose in these scripts has no spaces, so a sentence would match as one value
)
_ASCII_LOWER = bytes.maketrans(bytes(range(65, 91)), bytes(range(97, 123)))


class _Search(NamedTuple):
    rule: str
    prefix: str  # the literal text that every match starts with
    pattern: str


def _build_searches(patterns_by_rule: dict[str, tuple[str, ...]]) -> list[_Search]:
    return [
        _Search(rule, re.split(r"\w[?*{]|[\\\[(+.]", pattern, maxsplit=1)[0], pattern)
        for rule, patterns in patterns_by_rule.items()
        for pattern in patterns
    ]


_TOKEN_SEARCHES = _build_searches(_TOKEN_PATTERNS)
_VALUE_SEARCHES = _build_searches(_VALUE_PATTERNS)


class Secret(NamedTuple):
    rule: str
    line: int
    span: Span
    fingerprint: str  # identifies the value without disclosing it


def find_secrets(text: str) -> list[Secret]:
    """Return the credentials in `text` in order. Of two overlapping matches, the first is kept."""
    rule_by_span: dict[Span, str] = {}
    for span, rule in (*_find_tokens(text), *_find_assigned_values(text)):
        rule_by_span.setdefault(span, rule)
    secrets: list[Secret] = []
    line, counted_to = 1, 0
    for (start, end), rule in sorted(rule_by_span.items()):
        if not secrets or start >= secrets[-1].span[1]:
            line += text.count("\n", counted_to, start)
            counted_to = start
            fingerprint = sha256(text[start:end].encode(errors="replace")).hexdigest()[:10]
            secrets.append(Secret(rule, line, (start, end), fingerprint))
    return secrets


def mask_secrets(text: str) -> str:
    """Replace credentials and possible passwords with placeholders.

    `_POSSIBLE_PASSWORD` is too imprecise to hold a note at the gate, but a false positive here costs little.
    """
    text = apply_edits(text, ((secret.span, f"(masked {secret.rule})") for secret in find_secrets(text)))
    return re.sub(_POSSIBLE_PASSWORD, _mask_password, text)


def _find_tokens(text: str) -> Iterator[tuple[Span, str]]:
    """Yield the span and rule of each credential that has a recognizable prefix."""
    for rule, match in _iter_matches(_TOKEN_SEARCHES, text):
        start = match.start()
        if match[0].startswith("k_"):
            start -= 1  # the Stripe pattern has the first letter in a lookbehind
        is_mid_word = text[start - 1 : start].isalnum() and text[start - 2 : start] != "\\n"
        if not is_mid_word and "xxxxxx" not in match[0].lower() and match.lastgroup != "miss":
            yield (start, match.end()), rule


def _find_assigned_values(text: str) -> Iterator[tuple[Span, str]]:
    """Yield the span and rule of each credential that only its context identifies."""
    # `str.lower` can change the length, which would shift every later offset.
    lowered = text.encode("utf-8", "surrogatepass").translate(_ASCII_LOWER).decode("utf-8", "surrogatepass")
    for rule, match in _iter_matches(_VALUE_SEARCHES, lowered):
        start, end = match.span("value")
        if not _PLACEHOLDER.search(match["value"]) and _is_credential(rule, text[start:end]):
            yield (start, end), rule


def _iter_matches(searches: list[_Search], text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for rule, prefix, pattern in searches:
        if prefix in text:  # faster than the regex, which most texts then never need
            for match in re.finditer(pattern, text):
                yield rule, match


def _is_credential(rule: str, value: str) -> bool:
    """Return whether `value`, which a pattern of `rule` matched, is a credential rather than prose or code."""
    match rule:
        case "url_password":
            return True
        case "basic_auth":
            return _is_basic_credential(value)
        case "password":
            return _is_password(value.rstrip(".*"))
        case _:
            return _is_random_looking(value)


def _is_basic_credential(value: str) -> bool:
    """Return whether `value` is the Base64 encoding of `user:password`."""
    try:
        decoded = a2b_base64(value + "==").decode()
    except ValueError:
        return False
    _, separator, password = decoded.partition(":")
    return bool(separator) and decoded.isprintable() and not _PLACEHOLDER.search(password.lower())


def _is_password(value: str) -> bool:
    if _NON_PASSWORD.search(value) or any(character >= _FIRST_CJK_CHARACTER for character in value):
        return False
    return _is_random_looking(value) or bool(re.search(r"\w[!@#$%^&*]+\w", value))


def _mask_password(match: re.Match[str]) -> str:
    prefix, value = match.groups()
    is_ordinary_word = not re.search(r"[\d!@#%^&]|[a-z][A-Z]", value)
    return match[0] if is_ordinary_word else f"{prefix}(masked password)"


def _is_random_looking(value: str) -> bool:
    """Return whether `value` mixes letters and digits, or changes to upper case every five characters."""
    is_alphanumeric_mix = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return is_alphanumeric_mix or len(re.findall("[a-z][A-Z]", value)) * 5 >= len(value)
