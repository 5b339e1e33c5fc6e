"""English words that do not indicate a topic. They are indexed; only fuzzy search, recall and key terms skip them."""

STOPWORDS = frozenset(
    """
    a about above after again against all also am an and any anyone are as at be because been before being
    below between both but by can could d did do does doing done down during each either else ever few for
    from further had has have having he her here hers herself him himself his how i if in into is it its
    itself just ll m me might more most much must my myself no nor not of off on once only or other our
    ours ourselves out over own re s same shall she should so some such t than that the their theirs them
    themselves then there these they this those through to too under until up upon us ve very was we were
    what when where whether which while who whom whose why will with would you your yours yourself
    """.split()  # noqa: SIM905
)


def remove_stopwords(words: list[str]) -> list[str]:
    """Return `words` without stopwords, or unchanged if all of them are stopwords."""
    return [word for word in words if word not in STOPWORDS] or words
