"""One short message to each of the URLs in `notify`."""

from collections.abc import Iterator, Sequence

from pydantic import SecretStr

from sitemapbot.errors import Code, Problem, warning
from sitemapbot.options.alerts import urls_kept_from_the_log
from sitemapbot.reports.result import Result
from sitemapbot.text import one_line, plural

_PROBLEMS_TOLD = 5


def _line(problem: Problem) -> str:
    return f"{one_line(problem.message, 500)} [{problem.code}]"


def _message(site: str, result: Result) -> tuple[str, str, str]:
    """Its kind, as Apprise names them, its title and its body, whose end a service may cut off."""
    causes = [problem for problem in result.problems if problem.level == "error" or problem.code is Code.ALERT]
    lines = list(map(_line, causes[:_PROBLEMS_TOLD]))
    if result.summary is None:
        lines += [_line(problem) for problem in result.problems if problem.code is Code.COOKIES]
        kind, what = "failure", result.outcome.replace("_", " ")
        outcome = "The sitemap was left as it was."
    else:
        kind, what = ("warning", "alert") if causes else ("success", "recovered")
        outcome = f"The sitemap was published, with {plural(result.summary.listed, 'page')}."
    return kind, f"sitemapbot: {site} {what}", "\n".join([outcome, *lines])


def notify(urls: Sequence[SecretStr], site: str, result: Result) -> Iterator[Problem]:
    """Yields a warning for each that was not told."""
    from apprise import Apprise, AppriseAsset, OverflowMode

    kind, title, body = _message(one_line(site), result)
    for number, url in enumerate(urls, 1):
        with urls_kept_from_the_log():
            # Without the blank masks, some services would show Apprise's icon, from its makers' host.
            service = Apprise(asset=AppriseAsset(app_id="sitemapbot", image_url_mask="", image_url_logo=""))
            service.add([url.get_secret_value()])
            for target in service:  # Apprise knows each service's limit, but by default sends more and is refused
                if target.overflow_mode == OverflowMode.UPSTREAM:
                    target.overflow_mode = OverflowMode.TRUNCATE
            is_told = service.notify(body, title, notify_type=kind, body_format="text")
        if not is_told:
            what = f"Could not notify URL number {number}, of the kind {url.get_secret_value().partition(':')[0]}."
            yield warning(f"{what} To see why, run: apprise -vv -b test URL", code=Code.NOTIFY, option="notify")
