"""What the numbers in a line of text stand for, where its words say so."""
# ruff: noqa: RUF001

import re
import unicodedata
from zlib import crc32

_CURRENCIES = [sign for sign in map(chr, range(0x10000)) if unicodedata.category(sign) == "Sc"] + (
    """USD EUR GBP JPY CNY CHF CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON RUB UAH TRY INR BRL MXN ARS CLP COP ZAR KRW
    HKD SGD TWD THB IDR MYR VND AED SAR ILS EGP NGN KES kr kr. Kr zł Kč Ft lei лв руб грн дин kn Fr. TL Rs Rs. Rp RM KSh
    円 万円 元 원 đ บาท ريال درهم تومان :- ,- .- ,– .– euro euros Euro dollars pounds yen kronor kroner""".split()
)
CURRENCY_CHECKSUMS = frozenset(crc32(currency.encode()) for currency in _CURRENCIES)
"""Of a block that holds nothing else."""

_CURRENCY = "|".join(map(re.escape, _CURRENCIES))
AMOUNT = re.compile(
    rf"\d\s?(?:{_CURRENCY})(?![a-zа-я\d])|(?<![A-Za-z])(?:{_CURRENCY})(?<![-–])\s?\d|\d[.,]\d\d\s?[A-Z]{{3}}\b"
)
TIME_OF_DAY = re.compile(r"(?<![\d:.])[0-2]?\d(?:[:h][0-5]\d(?![:.]?\d)|\.[0-5]\d(?=\s?(?:Uhr|[-–]))|\s?[ap]m\b)")
AGE = re.compile(
    r"""\b(?:ago|geleden|temu|назад|önce|sedan|siden|sitten|(?:or[ae]|giorn.|settiman.|mes.|ann.)\sfa)\b
      | \b(?:vor|il\sy\sa|hace|há|před)\s(?:\d+|ein\w+|un[ae]?|uma?)\s(?!uhr)\w
      | (?:[分秒日天周週月年]|時間|小时|分钟)前
      | (?:분|시간|일|주|달|개월|년)\s?전 | \b(?:yesterday|gestern|ayer|ieri|ontem|gisteren|wczoraj|вчера|igår)\b""",
    re.I | re.X,
)
COUNT = re.compile(
    r"""\b(?:views?|viewed|hits?|reads|visitors|likes?|shares|downloads|aufrufe?|zugriffe?|gelesen|vues?|lectures|visitas
      | vistas|visualiza\w+|visualizz\w+|weergaven|bekeken|wyświetl\w+|просмотр\w*|görüntülen?me|visningar)\b
      | 閲覧|浏览|阅读|瀏覽|조회""",
    re.I | re.X,
)
