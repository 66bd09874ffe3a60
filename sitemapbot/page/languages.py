"""Language codes, and a page's language versions that name each other."""

import re
from collections.abc import Callable, Mapping

from sitemapbot.urls.addresses import is_on_site

LANGUAGES = frozenset(
    """
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee
    el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is
    it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms
    mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk
    sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi
    yo za zh zu
    """.split()
)
REGIONS = frozenset(
    """
    ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq br bs bt bv bw by
    bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg eh er es et fi fj fk
    fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie il im in io iq ir
    is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc li lk lr ls lt lu lv ly ma mc md me mf mg mh mk
    ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm
    pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st sv sx sy sz tc td tf
    tg th tj tk tl tm tn to tr tt tv tw tz ua ug um us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw
    """.split()
)

_CODE = re.compile(r"([a-z]{2})(?:-([a-z]{4}))?(?:-([a-z]{2}))?")


def valid_code(code: str) -> str | None:
    """In its usual spelling, or None if engines would not take it."""
    if code.lower() == "x-default":
        return "x-default"
    parts = _CODE.fullmatch(code.lower())
    if parts is None or parts[1] not in LANGUAGES or (parts[3] and parts[3] not in REGIONS):
        return None
    return "-".join(filter(None, (parts[1], parts[2] and parts[2].title(), parts[3] and parts[3].upper())))


def reciprocal(
    address: str, declared: Mapping[str, str], versions_of: Callable[[str], Mapping[str, str] | None]
) -> tuple[dict[str, str], list[str]]:
    """The versions to write, by code, and the faults. `versions_of` is None for a page that is not listed."""
    kept, faults = {}, []
    own_codes = []
    for code, target in declared.items():
        if target != address and is_on_site(target):
            theirs = versions_of(target)
            if theirs is None or address not in theirs.values():
                faults.append(
                    f"{code} names {target}, which {'is not listed' if theirs is None else 'does not link back'}"
                )
                continue
            own_codes += [their_code for their_code, named in theirs.items() if named == address]
        kept[code] = target
    if set(kept.values()) <= {address}:
        return {}, faults
    if address not in kept.values():
        faults.append("the page does not name itself")
        free = [code for code in own_codes if code not in kept]
        return kept | {free[0]: address} if free else {}, faults
    return kept, faults
