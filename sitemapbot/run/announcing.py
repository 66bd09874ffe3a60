"""After a publish, sends IndexNow whatever it has not been told."""

from dataclasses import replace

from sitemapbot.options import Options
from sitemapbot.output.indexnow import URLS_PER_REQUEST, IndexNow, NotSentError
from sitemapbot.reports.summary import Summary
from sitemapbot.rules.text import plural
from sitemapbot.store.unsent import Unsent


def announce(unsent: Unsent, origin: str, endpoint: str, options: Options, summary: Summary) -> Summary:
    """A failure is a warning: the sitemap is in place."""
    assert options.indexnow is not None
    service, sent = IndexNow(options.indexnow.get_secret_value(), origin, endpoint, options), 0
    try:
        service.check_key_file()
        while addresses := unsent.first(URLS_PER_REQUEST):
            service.submit(addresses)
            unsent.mark_sent(addresses)
            sent += len(addresses)
    except NotSentError as error:
        summary.warnings.append(f"IndexNow: {error}. {plural(unsent.count(), 'URL')} will go with the next run.")
    return replace(summary, submitted=sent)
