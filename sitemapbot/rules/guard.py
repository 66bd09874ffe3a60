"""When a new sitemap is too different, or too uncertain, to replace the old one unseen."""

_AT_LEAST = 10


def loses_too_much(lost: int, old_size: int, new_size: int) -> bool:
    """`old_size` leaves out the URLs that the user's own options remove."""
    if lost >= _AT_LEAST and 4 * lost > old_size:
        return True
    # A placeholder of a few URLs does not stand in the way of a larger sitemap.
    return 3 * lost > 2 * old_size and new_size <= old_size


def fails_too_often(failing: int, tried: int) -> bool:
    return failing >= _AT_LEAST and 4 * failing > tried
