"""What kind of file a URL or a media type stands for."""

from sitemapbot.urls.spelling import path_of

ASSET_EXTENSIONS = frozenset(
    """
    apng avif bmp gif heic ico jpeg jpg jxl png psd svg svgz tif tiff webp
    3gp aac avi flac flv m4a m4v mkv mov mp3 mp4 mpeg mpg oga ogg ogv opus wav webm wma wmv
    eot otf ttf woff woff2
    7z apk bz2 deb dmg gz iso jar msi rar rpm tar tgz whl xz zip zst
    """.split()
)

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


def extension_of(address: str) -> str:
    name = path_of(address).rpartition("/")[2]
    if "." not in name or ":" in name or "%3A" in name:  # a wiki's File:Map.png is a page
        return ""
    return name.rpartition(".")[2].lower()


def is_named_like_a_document(address: str) -> bool:
    return extension_of(address) in _EXTENSIONS


def is_document(media_type: str, address: str) -> bool:
    """A server that does not know a type says only that it is bytes; then the name decides."""
    is_unnamed = media_type == "application/octet-stream"
    return media_type.startswith(_TYPES) or (is_unnamed and is_named_like_a_document(address))
