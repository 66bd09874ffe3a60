"""The words that call a date the day of a modification."""
# ruff: noqa: RUF001

import re

BREAK = "\0"
"""Between two text nodes."""

# These say "last", so they may end a sentence: "This page was last edited on".
_LAST = r"""
    (?P<english_last> last[-\s](?:updated?|modified|modification|edit(?:ed)?|revised|revision|changed?) )
  | zuletzt\s(?:geändert|aktualisiert|bearbeitet) | letzte[sr]?\s(?:änderung|aktualisierung|bearbeitung|update)
  | seite\swurde\szuletzt
  | dernière\s(?:modification|mise\sà\sjour)(?:\sde\scette\spage\sa\sété\sfaite)?
  | (?:page|article|fiche|contenu)\s(?:modifiée?|mise?\sà\sjour) | (?<=\d{4}\s)(?:et\s)?mise?\sà\sjour
  | (?:modifiée?|mise?\sà\sjour)\spour\sla\sdernière\sfois
  | última\s(?:actualización|modificación|edición|atualização|actualização|modificação|alteração|edição)
  | (?:edit|modific|ac?tualiz)(?:ó|ad[oa])\s(?:por|pela)\súltima\svez
  | ultim[oa]\s(?:aggiornamento|modifica) | (?:modific|aggiorn)at[oa]\s(?:per\s)?l['’]ultima\svolta
  | laatste?\s(?:bijgewerkt|gewijzigd|bewerkt|aangepast|wijziging)
  | ostatni[ao]\s(?:aktualizacja|modyfikacja|zmiana|edytowano|zmodyfikowano|z?aktualizowano)
  | последн[еяи]{2}\s(?:обновление|изменение|редакция|правка)
  | последний\sраз\s(?:была?\s)?(?:отредактирован|обновл[её]н|измен[её]н)[ао]?
  | son\s(?:güncelle(?:n?me)|değişiklik|düzenleme)(?:\starihi)?
  | senast\s(?:uppdaterad|ändrad|redigerad) | (?:redigerades|uppdaterades|ändrades)\ssenast
  | (?:最終|最后|最後|最近|上次)(?:更新|修改|编辑|編輯|編集|修订|修訂)(?:日時|日期|时间|時間|日|于|於)?
  | (?:최종|마지막)\s?(?:수정|업데이트|편집)(?:일자|일시|일)?
"""
# These must stand alone: in "the law was modified on", something else was modified.
_PLAIN = r"""
    (?P<english> (?:date\s|page\s)?(?:updated|modified|edited|revised) )
  | (?:(?<!\w)stand(?=[\s\0]*:|\s(?:vom\s)?$))
  | aktualisiert | geändert | bearbeitet | mise?\sà\sjour | modifiée? | actualisée?
  | (?:ac?tualiz|modific|edit)ad[oa] | (?:aggiorn|modific)at[oa] | bijgewerkt | gewijzigd | geüpdatet
  | (?:data\s)?(?:aktualizacj|modyfikacj)[ai] | zaktualizowano | zmodyfikowano
  | (?:обновл[её]н|измен[её]н|отредактирован)[ао]? | дата\s(?:обновления|изменения)
  | güncellendi | güncellen?me(?:\starihi)? | uppdaterad | ändrad
  | (?:更新|修改)(?:日時|日期|时间|時間|日|于|於)? | (?:수정|업데이트)(?:일자|일시|일)?
"""
_WEEKDAY = r"""
    (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)? | \w{3,7}(?:tag|dag(?:en)?) | mittwoch
  | (?:lun|mar|mercre|jeu|vendre|same)di | dimanche | lunes | martes | miércoles | jueves | viernes | sábado | domingo
  | \w{4,7}dì | sabato | domenica | \w{5,7}-feira
  | poniedziałek | wtorek | środ[aę] | czwartek | piątek | sobot[aę]
  | niedziel[aę] | понедельник | вторник | сред[ау] | четверг | пятниц[ау] | суббот[ау] | воскресенье | pazar(?:tesi)?
  | salı | çarşamba | perşembe | cuma(?:rtesi)? | (?:星期|周|週)[一二三四五六日天] | [月火水木金土日]曜日 | \w요일
  | mo | di | mi | do | fr | sa | so | ma | wo | vr | za | zo | lun | mar | mer | jeu | ven | sam | dim | mié | jue
  | vie | s[aá]b | dom | gio | seg | ter | qua | qui | sex | mån | tis | ons | tors? | fre | lör | sön
"""
_TIME = r"[0-9]{1,2}[:.h][0-9]{2}(?::[0-9]{2}|min)?(?:\s?[ap]m)?"
_GAP = r"[\s\0:：,.\-–—]*+"
_JOINING = "on|at|am|vom|w|в|во|le|el|il|em|às|de|a|op|den|dnia|date"
_BETWEEN = rf"(?:{_GAP}(?:{_JOINING}|{_WEEKDAY}|{_TIME})\b){{0,4}}{_GAP}"
_ALONE = r"(?:^|[\0|·•(\[（.,;/\-–—0-9日])[^\w\0]*+"

_BEFORE = re.compile(rf"(?:{_LAST}|{_ALONE}(?:{_PLAIN})){_BETWEEN}$", re.I | re.X)
_AFTER = re.compile(
    rf"""[\s\0]*(?:\(.\)\s?)?(?:{_TIME}\s?)?
         (?: 前?に?(?:最終)?更新(?:\s*(?:$|[\0)）。.|])(?![\s\0:：]*[0-9])|され|しました)
           | 에?\s?(?:마지막으로|최종)?\s?(?:수정|편집|업데이트)(?:됨|되었)
           | tarihinde\s(?:güncellendi|değiştirildi|düzenlendi) )""",
    re.I | re.X,
)
# Every label holds one of these, in lower case.
_STEM = re.compile(
    "pdat|modif|modyf|edit|redig|edic|ediç|revis|chang|änd|tual|bearb|stand|zuletzt|jour|alter|aggior|werkt|wijz|aangep|zmian|edyt"
    "|бнов|змен|едак|правк|güncel|değiş|düzen|更新|修|编辑|編|수정|업데|편집"
)


def may_have_a_label(text: str) -> bool:
    """A quick test, which errs only towards yes."""
    return _STEM.search(text.lower()) is not None


def label_around(before: str, after: str) -> re.Match[str] | None:
    """The label that directly precedes a date or, in the languages that put it there, follows it."""
    return _BEFORE.search(before) or _AFTER.match(after)


def is_english(label: re.Match[str]) -> bool:
    return any(label.groupdict().values())
