"""PDFs and office files, known by their headers."""

from sitemapbot.rules.scope import extension_of

_TYPES = (
    "application/pdf",
    "application/x-pdf",
    "application/msword",
    "application/rtf",
    "text/rtf",
    "application/vnd.ms-excel",
    "application/vnd.ms-powerpoint",
    "application/vnd.openxmlformats-officedocument.",
    "application/vnd.oasis.opendocument.",
)
_EXTENSIONS = frozenset("pdf doc docx xls xlsx ppt pptx odt ods odp rtf".split())


def is_named_like_a_document(address: str) -> bool:
    return extension_of(address) in _EXTENSIONS


def is_document(media_type: str, address: str) -> bool:
    """A server that does not know a type says only that it is bytes; then the name decides."""
    is_unnamed = media_type == "application/octet-stream"
    return media_type.startswith(_TYPES) or (is_unnamed and is_named_like_a_document(address))
