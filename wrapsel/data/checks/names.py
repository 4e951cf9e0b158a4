"""What a column's name says about it."""

import re

_ENTITY_WORDS = {"subject", "patient", "customer", "user", "client", "person", "participant"} | {
    *("account", "device", "machine", "household", "session", "entity", "group", "speaker")
}


def _words(name: str) -> list[str]:
    """`customerID`, `customer_id` and `Customer ID` all give `customer` and `id`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]


def is_named_as_key(name: str) -> bool:
    return bool({"id", "uid", "uuid", "guid", "key", "index", "idx"} & set(_words(name)[-1:]))


def is_named_as_entity(name: str) -> bool:
    words = [
        word for word in _words(name) if word not in ("#", "no", "nr", "number", "code", "name")
    ]
    return is_named_as_key(name) or (len(words) == 1 and words[0] in _ENTITY_WORDS)


def is_named_as_date(name: str) -> bool:
    return bool({"date", "timestamp"} & set(_words(name)))
