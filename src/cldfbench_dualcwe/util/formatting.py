"""Formatting of counts, lists and names for messages and reports."""

import re

# A word whose confidence in its cognate set is below this value is highlighted.
LOW_CONFIDENCE_THRESHOLD = 0.6


def replace_control_characters(text: str) -> str:
    """Replace control characters with spaces: terminals interpret them, and SVG forbids them."""
    return re.sub("[\x00-\x1f\x7f-\x9f]", " ", text)


def format_count(count: int, noun: str) -> str:
    """Format a count with the singular or the plural of `noun`, as in "1,200 languages"."""
    return f"{count:,} {noun if count == 1 else _pluralize_noun(noun)}"


def _pluralize_noun(noun: str) -> str:
    if noun.endswith("y"):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"


def format_age_range(min_age: float | None, max_age: float | None) -> str:
    """Format bounds in years, of which one may be None, as in "1,700 to 2,000"."""
    if min_age is None:
        return f"at most {max_age:,.0f}"
    if max_age is None:
        return f"at least {min_age:,.0f}"
    return f"{min_age:,.0f}" if min_age == max_age else f"{min_age:,.0f} to {max_age:,.0f}"


def format_list(items: list[str], conjunction: str = "and") -> str:
    """Join `items` as in "a, b and c"."""
    leading_items = ", ".join(items[:-1])
    return f" {conjunction} ".join(filter(None, [leading_items, *items[-1:]]))


def format_truncated_list(items: list[str], max_items: int = 5) -> str:
    """Join the first `max_items` items and count the others, as in "a, b and 3 more"."""
    text = ", ".join(items[:max_items])
    omitted_count = len(items) - max_items
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text
