"""Irregular English word forms, which share no stem. Forms that are also other words (left, saw) are omitted."""

_FORM_GROUPS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, deal dealt, draw drew drawn, drink drank, drive drove driven,
    eat ate eaten, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet, forget forgot forgotten,
    freeze froze frozen, get got, give gave given, go went gone, grow grew grown, hear heard, hide hid hidden,
    hold held, keep kept, know knew known, lend lent, lose lost, make made, man men, meet met, mouse mice, pay paid,
    person people, ride rode ridden, run ran, say said, see seen, seek sought, sell sold, send sent, shoot shot,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
    swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
    understand understood, wake woke, wear wore worn, win won, woman women, write wrote written
"""
IRREGULAR_FORMS = {word: forms for forms in map(str.split, _FORM_GROUPS.split(",")) for word in forms}
