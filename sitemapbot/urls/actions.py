"""Links that may act on a site, by what their address or their words say. With a login, none is followed."""

import re
from urllib.parse import unquote_plus

from sitemapbot.reasons import Reason
from sitemapbot.urls.file_types import ASSET_EXTENSIONS, extension_of

_LOGS_OUT = r"""(?:do|user|customer|account|member|admin)?(?:log|sign)\ ?(?:me\ )?(?:out|off)(?:user|all|\ of\ .*)?
    | (?:ab|aus)(?:melden|meldung|loggen) | (?:se\ )?d[eé]connect(?:er|ion) | d[eé]connexion | cerrar\ sesi[oó]n
    | salir | desconectar | sair | terminar\ sess[aã]o | esci | disconnetti | uitloggen | afmelden | logga\ ut
    | logg?\ u[dt] | kirjaudu\ ulos | wyloguj | odhl[aá]sit | выйти | выход | ログアウト | 退出(?:登录)? | 登出 | 注销
    | 로그아웃"""
_ACTS = r"""delete | remove | cancel | unsubscribe | l(?:ö|oe|o)schen | entfernen | stornieren | k(?:ü|ue)ndigen
    | supprimer | effacer | annuler | eliminar | borrar | cancelar | excluir | apagar | elimina | cancella
    | annulla | rimuovi | verwijder(?:en)? | annuleren | ta\ bort | radera | slett? | poista | usu[nń] | anuluj | smazat
    | удалить | отменить | 削除 | 删除 | 刪除 | 取消 | 삭제"""
# These are the names of ordinary pages too, such as /tag/spam.
_ACTS_ON_A_RECORD = r"""delete\w+ | del | remover | trash | destroy | erase | purge | clear | reset | revert | rollback
    | (?:un)?publish | toggle | (?:un)?approve | reject | (?:un)?ban | (?:en|dis)able | (?:de)?activate | revoke
    | (?:un)?lock | spam"""

# A verb with at most two words after it, or one before: "how to log out" is the name of a page.
_SHORT_COMMAND = r"(?:{0})(?:\ \w+){{0,2}} | \w+\ (?:{0})"
_LOGOUT, _COMMAND = (re.compile(_SHORT_COMMAND.format(verbs), re.X) for verbs in (_LOGS_OUT, _ACTS))
_COMMAND_ON_A_RECORD = re.compile(
    rf"(?:{_ACTS})\ .* | .*\ (?:{_ACTS}) | (?:\w+\ ){{0,2}}(?:{_ACTS_ON_A_RECORD})(?:\ \w+)?", re.X
)
_NAMES_A_RECORD = re.compile(r"\?|/\d+(?:/|$)")
_NONCE = re.compile(r"[?&](?:[^=&]*(?:(?:nonce|[cx]srf|sesskey|sectok)[^=&]*=[^&]|token=[^&]{8})|[0-9a-f]{32}=1)", re.I)
_FILES = ASSET_EXTENSIONS | {"css", "js", "mjs"}
_NAME = re.compile(r"[^/?&=;:]+")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_SCRIPTS_ENDING = re.compile(r"\.(?:php|aspx?|ashx|jsp|cgi|pl|do|action|html?)$", re.I)


def command_in(name: str, address: str) -> Reason | None:
    """For a link's words, or one piece of its address, in any spelling: `deletePost`, `log-out`, "Beitrag löschen"."""
    words = " ".join(_WORD.findall(name[:200])).lower()
    if _LOGOUT.fullmatch(words):
        return Reason.LOGOUT
    acts = _COMMAND.fullmatch(words) or (_NAMES_A_RECORD.search(address) and _COMMAND_ON_A_RECORD.fullmatch(words))
    return Reason.MAY_ACT if acts else None


def command_at(address: str) -> Reason | None:
    """Where it names no record, only its last segment is a command."""
    names = [_SCRIPTS_ENDING.sub("", name) for name in _NAME.findall(unquote_plus(address))]
    names = names if _NAMES_A_RECORD.search(address) else names[-1:]
    commands = (command_in(name, address) for name in names)
    return None if extension_of(address) in _FILES else next(filter(None, commands), None)


def action_in(address: str) -> Reason | None:
    return command_at(address) or (Reason.MAY_ACT if _NONCE.search(address) else None)


def logs_out(address: str) -> bool:
    return command_at(address) is Reason.LOGOUT
