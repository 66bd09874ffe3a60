"""Links that may act on a site, by what their address or their words say. With a login, none is followed."""

import re
from urllib.parse import unquote_plus

from sitemapbot.reasons import Reason
from sitemapbot.site.file_types import ASSET_EXTENSIONS, extension_of

_LOGS_OUT = r"""(?:log|sign)\ ?(?:out|off) | (?:ab|aus)(?:melden|meldung|loggen) | (?:se\ )?d[eé]connect(?:er|ion)
    | d[eé]connexion | cerrar\ sesi[oó]n | salir | desconectar | sair | terminar\ sess[aã]o | esci | disconnetti
    | uitloggen | afmelden | logga\ ut | logg?\ u[dt] | kirjaudu\ ulos | wyloguj | odhl[aá]sit
    | выйти | выход | ログアウト | 退出(?:登录)? | 登出 | 注销 | 로그아웃"""
_ACTS = r"""delete | remove | cancel | unsubscribe | l(?:ö|oe|o)schen | entfernen | stornieren | k(?:ü|ue)ndigen
    | supprimer | effacer | annuler | eliminar | borrar | cancelar | excluir | apagar | remover | elimina | cancella
    | annulla | rimuovi | verwijder(?:en)? | annuleren | ta\ bort | radera | slett? | poista | usu[nń] | anuluj | smazat
    | удалить | отменить | 削除 | 删除 | 刪除 | 取消 | 삭제"""
# These begin the names of ordinary things too, such as trash bags.
_ACTS_ALONE = r"""del | trash | destroy | erase | purge | clear | reset | revert | rollback | (?:un)?publish | toggle
    | (?:un)?approve | reject | (?:un)?ban | (?:en|dis)able | (?:de)?activate | revoke | (?:un)?lock | spam"""


def _command(verbs: str) -> str:
    """A verb with at most two words after it, or one before: "how to log out" is the name of a page."""
    return rf"(?:{verbs})(?:\ \w+){{0,2}} | \w+\ (?:{verbs})"


_COMMANDS = {
    Reason.LOGOUT: re.compile(_command(_LOGS_OUT), re.X),
    Reason.MAY_ACT: re.compile(f"{_command(_ACTS)} | {_ACTS_ALONE}", re.X),
}
_NONCE = re.compile(r"[?&](?:[^=&]*(?:nonce|[cx]srf|token|sesskey|sectok)[^=&]*=[^&]|[0-9a-f]{32}=1)", re.I)
_FILES = ASSET_EXTENSIONS | {"css", "js", "mjs"}
_NAME = re.compile(r"[^/?&=;:]+")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])")
_SCRIPTS_ENDING = re.compile(r"\.(?:php|aspx?|ashx|jsp|cgi|pl|do|action|html?)$", re.I)


def command_in(name: str) -> Reason | None:
    """For a link's words, or one piece of an address, in any spelling: `deletePost`, `log-out`, "Beitrag löschen"."""
    words = " ".join(_WORD.findall(name)).lower()
    return next((reason for reason, command in _COMMANDS.items() if command.fullmatch(words)), None)


def command_at(address: str) -> Reason | None:
    names = (_SCRIPTS_ENDING.sub("", name) for name in _NAME.findall(unquote_plus(address)))
    return None if extension_of(address) in _FILES else next(filter(None, map(command_in, names)), None)


def action_in(address: str) -> Reason | None:
    return command_at(address) or (Reason.MAY_ACT if _NONCE.search(address) else None)


def logs_out(address: str) -> bool:
    return command_at(address) is Reason.LOGOUT
