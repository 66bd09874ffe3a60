"""A folder in any storage that fsspec offers, such as S3."""

import errno
from collections import defaultdict
from pathlib import Path
from urllib.parse import SplitResult, unquote

from sitemapbot.sitemaps.reading import MAX_READ_BYTES
from sitemapbot.sitemaps.storage import not_installed, temporary_name

_CONTENT_TYPES = {".gz": "application/gzip", ".txt": "text/plain; charset=utf-8", ".html": "text/html; charset=utf-8"}
_EVERYONE = 'uri="http://acs.amazonaws.com/groups/global/AllUsers"'
_GRANTEE_KINDS = {"ID": "id", "URI": "uri", "EmailAddress": "emailAddress"}
_GRANT_ARGUMENTS = {
    "READ": "GrantRead",
    "READ_ACP": "GrantReadACP",
    "WRITE_ACP": "GrantWriteACP",
    "FULL_CONTROL": "GrantFullControl",
}


class FsspecStorage:
    def __init__(self, uri: SplitResult, without_login: str, main_name: str) -> None:
        try:
            import fsspec  # type: ignore[import-untyped]

            fsspec.get_filesystem_class(uri.scheme)
        except (ImportError, ValueError) as error:
            raise not_installed(uri.scheme, error, "remote") from None
        # fsspec would pass these on still percent-encoded.
        login = {"username": unquote(uri.username), "password": unquote(uri.password or "")} if uri.username else {}
        self._files, path = fsspec.url_to_fs(without_login, skip_instance_cache=True, use_listings_cache=False, **login)
        self._path, self._scheme, self._main_name = path.rstrip("/"), uri.scheme, main_name

    def names(self) -> set[str]:
        try:
            return {entry.rstrip("/").rpartition("/")[2] for entry in self._files.ls(self._path or "/", detail=False)}
        except FileNotFoundError:
            return set()

    def read(self, name: str) -> bytes:
        path = f"{self._path}/{name}"
        limit = {"start": 0, "end": MAX_READ_BYTES + 1} if self._files.size(path) > MAX_READ_BYTES else {}
        return bytes(self._files.cat_file(path, **limit))

    def put(self, staged: Path, name: str) -> None:
        """Object stores swap an object whole."""
        path, content_type = f"{self._path}/{name}", _CONTENT_TYPES.get(Path(name).suffix, "application/xml")
        if self._scheme in ("s3", "s3a"):
            self._files.put_file(str(staged), path, ContentType=content_type, **self._access_for(name))
        elif self._scheme in ("gs", "gcs"):
            self._files.put_file(str(staged), path, content_type=content_type)
        else:
            temporary = f"{self._path}/{temporary_name(name)}"
            self._files.put_file(str(staged), temporary)
            self._files.mv(temporary, path)

    def _access_for(self, name: str) -> dict[str, str]:
        """S3 makes each upload private. So pass on the ACL of the object that it replaces, or else the sitemap's."""
        for model in dict.fromkeys((name, self._main_name)):
            bucket, key, _ = self._files.split_path(f"{self._path}/{model}")
            try:
                acl = self._files.call_s3("get_object_acl", Bucket=bucket, Key=key)
            except FileNotFoundError:
                continue
            except OSError as error:
                if isinstance(error, PermissionError) or error.errno == errno.ENOSYS:
                    break  # this account, or this make of storage, has no use for ACLs
                raise
            grants = {
                (grant["Permission"], f'{kind}="{grant["Grantee"][field]}"')
                for grant in acl.get("Grants", ())
                for field, kind in _GRANTEE_KINDS.items()
                if grant["Grantee"].get(field)
            }
            return _acl_arguments(grants, owner=f'id="{acl.get("Owner", {}).get("ID")}"')
        return {}

    def remove(self, name: str) -> None:
        self._files.rm_file(f"{self._path}/{name}")

    def close(self) -> None:
        """fsspec does it when the object goes."""


def _acl_arguments(grants: set[tuple[str, str]], owner: str) -> dict[str, str]:
    """None for a private object, because a bucket with ACLs switched off refuses them."""
    if {grant for grant in grants if grant[1] != owner} == {("READ", _EVERYONE)}:
        return {"ACL": "public-read"}  # the one form that every make takes
    if all(grantee == owner for _, grantee in grants):
        return {}
    grantees = defaultdict(list)
    for permission, grantee in sorted(grants):
        grantees[permission].append(grantee)
    return {argument: ",".join(grantees[kind]) for kind, argument in _GRANT_ARGUMENTS.items() if kind in grantees}
