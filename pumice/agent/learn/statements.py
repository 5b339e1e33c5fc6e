"""Extracting durable statements from a user's chat messages, with regular expressions and no language model."""

import re
from typing import NamedTuple

from vault.privacy.secrets import mask_secrets

_MAX_MESSAGE_LENGTH = 1500  # characters; a longer message is assumed to be pasted
_CODE_OR_QUOTE_BLOCK = re.compile(
    r"```.*?(?:```|\Z)|<(\w[\w-]*+)[^<>]*+>.*?</\1>|^[ \t]*>.*?$|^(?: {4}|\t).*?$", re.S | re.M
)
_QUOTATION = re.compile(r"""["“](?:[^"”\n ]*+ ){3}[^"”\n]*+["”]""")
_INTRODUCED_PASTE = re.compile(
    r"(?:\b(?:says?|said|wrote|output|logs?|error|page|article|post|docs?|readme|pasted?|this|following|below|from \S+)\b[^\n:]{0,40}:[ \t]*\n"
    r"|\b(?:says?|pasted?|here is|here's|found this|this (?:page|article|post))\b[^\n:]{0,40}: ).*",
    re.S | re.I,
)
_PROGRAM_OUTPUT_LINE = re.compile(
    r"^(?:\[?[A-Z]{4,}\]?[: ]|(?:hint|warning|fatal|error\S*|\w+(?:Error|Warning|Exception)):|[^\S\n]+\S|[$#{] ).*$",
    re.M,
)
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?]+(?=\s|$)(?<!e\.g\.)(?<!i\.e\.)|$)", re.M)
_CLAUSE_START = r"(?:^|[,;] |\b(?:please|pls|and|but|so|also|btw|just) )"


def _compile_alternatives(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# A sentence with a time limit, or a speculative one, is not durable.
_TEMPORARY_CUES = _compile_alternatives(
    r"\b(for now|right now|for the moment|at the moment|just this once|this once|this time|temporar\w+|for the time being)\b",
    r"\b(for|in) (this|the next|today's|tonights?'?s?) (session|pass|example|one|run|demo|spike|pr|commit|task|\w+ minutes|hour|build)\b",
    r"\b(today|tonight|this afternoon|someday|yet)\b(?<!decided today)|\b(while we'?re|until \w+ is back|just to get|thinking out loud)\b",
    r"^(maybe|what if)\b|\bnever ?mind\b|\b(don'?t|do not) (worry|forget|know|bother)\b",
)
_PERMANENT_CUES = _compile_alternatives(
    r"\b(from now on|from here on|going forward|in (the )?future|future \w+s|from this point|in general|as a rule|by default)\b",
    r"\b(every time|any ?time|whenever|ever again|anywhere|everywhere|across the (whole|board)|no exceptions|house (rule|style))\b",
    r"\b(in|for|on) (this|our|the whole) (code ?base|repo|project|team|app)\b|\bour (convention|policy|standard|rule)\b",
)
_CUES_BY_KIND = {
    "decision": _compile_alternatives(
        r"\b(we|i|team)('ve| have|'s| has)? (\w+ )?(decided|agreed|settled|chose|picked|committ?ed to)\b(?! to grab)",
        r"^(final )?decision\b|\b(signed off|that'?s final|it'?s settled|source of truth|standardi[sz]\w+ on|official\w*)\b|\w it is[:,.]",
        r"\b(we'?re|we are|we'?ll|we will|let'?s|is|are) (be )?(going with|go with|stick\w* (with|to)|stay\w* (on|with)|dropping|not going to)\b",
        r"\b(remains?|has to stay|our only|we (only|no longer|don'?t|do not|won'?t) (support|use)|we use)\b",
    ),
    "correction": _compile_alternatives(
        r"^(no+|nope|wrong|not quite|close, but|actually|correction)\b(?! worries| problem| rush| thanks| idea).*\b(is|are|uses?|go|lives?|don'?t|doesn'?t|isn'?t)\b",
        r"\b(you keep|stop \w+ing|do that again|i('ve)? (already )?told you|you shouldn'?t be|you (described|said|assumed|called)\b.*\bbut)\b",
        r"\b(is|are|it'?s) (called|named) \S+,? not\b",
    ),
    "gotcha": _compile_alternatives(
        r"\b(watch out|heads[ -]up|be careful|careful[:,]|beware|fyi|for the record|turns out|keep in mind|be aware|gotcha:|note that|note:|remember( that|:))",
        r"\b(silently|otherwise|or (else )?(you|it)('ll| will)? (get|fail|break)\w*|only (pass|work|run|build)s? (with|if|when|on|after)|even tho\w*)\b",
        r"\b(can'?t|cannot|doesn'?t|won'?t) .*\bbecause\b|\bwhich means\b|^if you .*\b(breaks?|fails?|lose|crash\w*|wipes?)\b",
        r"\b(needs?|resets?|shares?|lags?|caches?|expires?|ignores?|returns?|truncates?|drops?) .*(, so (?!i\b|can|let)|\bbefore it\b)",
    ),
    "preference": _compile_alternatives(
        r"\b(i|we) (really |much |generally |strongly |usually |always |just )*(prefer|like|hate|dislike|can'?t stand|love when)\b(?! (it|that|this|the)\b)",
        r"\bi('d| would) (much |always )?rather\b|\b(suits? me|in my book|how i like|pet peeve|my (preference|style|rule))\b",
        rf"{_CLAUSE_START}(always|alwasy|never|don'?t ever|avoid|prefer)\b(?! mind)|\b(we|you should|you must) (always|never)\b|(^|[ ,.])ever\.?$",
        r"^when(ever)? you \w+.*, |^if you'?re (unsure|not sure|in doubt)|\bi (always|never) want\b",
        r"^(all )?[a-z ]*[a-z]s(?<!\bits) (should|must|have to|always|never)\b|^[a-z ]*[a-z]s [^.]* and (must|have to)\b|^no \w+( \w+)? in \w+s\b|^don'?t (push|commit|merge|force)\w* (to|into|directly)\b",
    ),
}
# A sentence without those cues is a fact if it has a rule cue, and is neither imperative nor situational.
_IMPERATIVE = re.compile(
    r"(?:(?:ok|okay|now|then|please|pls|also|and|just|next|actually)[, ]+)*(?:add|build|bump|change|check|clean|commit|convert|create|delete|deploy|draft"
    r"|explain|extract|find|fix|generate|give|go|help|implement|install|kill|leave|let|list|look|make|merge|move|open|pin|print|pull|push|put|read"
    r"|refactor|remove|rename|replace|rerun|restart|revert|review|rewrite|run|send|set|show|skip|split|start|summari[sz]e|swap|switch|tell|test"
    r"|translate|try|turn|undo|update|use|wrap|write|only)\b"
)
_SITUATIONAL_CUES = _compile_alternatives(
    r"\b(this|these|those|that one|now|just|still|again|currently|ago|earlier|yesterday|tomorrow|was|were|did|didn'?t|would|seems?|looks?)\b",
    r"\b(i|i'?m|im|i'?ve|i'?ll|ill|i'?d|please|pls|thanks?|line \d+)\b|\b(is|are|'s|keeps) \w+ing\b",
)
_RULE_CUES = _compile_alternatives(
    r"\b(must|ha(s|ve) to|needs?|requires?|only|can'?t|cannot|doesn'?t|don'?t|won'?t|isn'?t|aren'?t|unless|instead of|rather than|every|all|any|per)\b",
    r", (not|so|never)\b|\b(lives?|goes|go|stays?|belongs?|comes?) (in|on|to|under|through|from)\b|\b(we|our|ours)\b",
)
_CREDENTIAL = r"(?i:token|key|secret|passw(?:or)?d|passphrase|pwd|credential|bearer|cookie|login)s?\b"
_LETTERS_AND_DIGITS = r"(?=[^\W_]*\d)(?=[^\W_]*[^\W\d_])[^\W_]"
# The weaker the evidence that a value is a credential, the more random the value must look to count as one.
_NAMED_VALUE = re.compile(
    rf"""{_CREDENTIAL}[ "'`]+(?!(?i:sha|ed|rsa|aes|argon|pbkdf|base|oauth)\d){_LETTERS_AND_DIGITS}{{6}}"""
)
_LONG_VALUE = re.compile(rf"{_LETTERS_AND_DIGITS}{{12}}")
_RANDOM_VALUE = re.compile(r"(?=[A-Za-z\d]{16})(?=\w*[a-z])(?=\w*[A-Z])(?:[A-Za-z]*+\d++){3}")


class Statement(NamedTuple):
    kind: str  # preference, decision, correction, gotcha or fact
    quote: str


def extract_statements(message: str) -> list[Statement]:
    """Return the sentences of `message` that state a durable preference, decision, correction or fact."""
    text = _strip_pasted_text(message[: 20 * _MAX_MESSAGE_LENGTH])
    if len(text) > _MAX_MESSAGE_LENGTH:
        return []
    sentences = [sentence for match in _SENTENCE.finditer(text) if (sentence := match[0].strip(" -*"))]
    kinds = [_classify_sentence(sentence) for sentence in sentences]
    statements: list[Statement] = []
    for index, kind in enumerate(kinds):
        if kind is None:
            continue
        quote = sentences[index]
        if index > 0 and _needs_previous_sentence(quote):
            quote = f"{sentences[index - 1]} {quote}"
            if kinds[index - 1]:
                statements = statements[:-1]  # the longer quote replaces it
        if len(quote.split()) >= 3 and not _may_contain_secret(quote):
            statements.append(Statement(kind, quote))
    return statements


def _strip_pasted_text(message: str) -> str:
    """Remove the text that the user did not write: code, block quotes, pastes and program output."""
    for pattern in (_CODE_OR_QUOTE_BLOCK, _INTRODUCED_PASTE, _PROGRAM_OUTPUT_LINE):
        message = pattern.sub("", message)
    return message


def _needs_previous_sentence(sentence: str) -> bool:
    """Return True for a sentence such as "Don't do that again", which has no meaning alone."""
    return len(sentence.split()) < 4 or bool(
        re.search(r"(?i)^(that|it|this)('s| is)\b|\bdo that\b", sentence)
    )


def _may_contain_secret(quote: str) -> bool:
    """Detect credentials aggressively: prose has no `key=value` syntax, and a false positive costs little."""
    return bool(
        mask_secrets(quote) != quote
        or _NAMED_VALUE.search(quote)
        or _RANDOM_VALUE.search(quote)
        or (re.search(_CREDENTIAL, quote) and _LONG_VALUE.search(quote))
    )


def _classify_sentence(sentence: str) -> str | None:
    """Return the `Statement.kind` of `sentence`, or None if it is not durable."""
    text = _QUOTATION.sub("it", sentence).lower().replace("’", "'")
    if _TEMPORARY_CUES.search(text):
        return None
    is_permanent = bool(_PERMANENT_CUES.search(text))
    is_question = text.endswith("?") or re.match(
        r"(should|can|do|does|did|is|are|what|whats|why|how|where|which|who)\b(?! not)", text
    )
    is_polite_rule = is_permanent and re.match(r"(could|can|would) you\b", text)
    if is_question and not is_polite_rule:
        return None
    for kind, cues in _CUES_BY_KIND.items():
        if cues.search(text):
            return kind
    if is_permanent:
        return "preference"
    is_fact = (
        len(text.split()) >= 6
        and _RULE_CUES.search(text)
        and not _IMPERATIVE.match(text)
        and not _SITUATIONAL_CUES.search(text)
    )
    return "fact" if is_fact else None
