"""llms.txt guides a reader to the site's pages, in the site's words."""

import random
from html import escape

import pytest
from markdown_it import MarkdownIt

from sitemapbot.errors import OptionsError
from sitemapbot.publish import llms
from sitemapbot.sitemaps.destination import Destination
from sitemapbot.sitemaps.llms_file import Link, llms_text
from tests.support.offline import ORIGIN
from tests.support.pages import NOINDEX, numbered, page, words_for

SUMMARY = "Tools for baking."
PAGES = {
    "/about": ("About | Acme", "Who we are."),
    "/docs/": ("Docs | Acme", SUMMARY),
    "/docs/start": ("Start | Acme", "First\n steps."),
    "/docs/ovens": ("Gas - or wood | Acme", ""),
    "/blog/": ("Blog | Acme", "Our news."),
    "/blog/2024/05/rye": ("Rye | Acme", "A dark loaf."),
    "/blog/7/": ("Seven loaves | Acme", ""),
    "/docs/2/": ("Docs 2 | Acme", "The second edition."),
    "/?p=12": ("Spelt | Acme", ""),
    "/2001": ("Item | Acme", ""),
    "/untitled": ("", ""),
}
LISTS = {
    "/blog/page/2/": ("Older posts | Acme", ""),
    "/index2.html": ("Home | Acme", SUMMARY),
    "/blog/3/": ("Blog | Acme", "Our news."),
    "/blog/page4/": ("Blog - Page 4 of 9 | Acme", ""),
    "/blog/?page=5": ("Blog, page 5 | Acme", ""),
    "/blog/2024/": ("2024 | Acme", ""),
    "/blog/2024/05/": ("May | Acme", ""),
    "/blog/archive": ("Archive | Acme", ""),
    "/tags/": ("Tags | Acme", ""),
    "/tags/rye/": ("rye | Acme", ""),
    "/category/bread/?page=2": ("Bread | Acme", ""),
}
EXPECTED = f"""\
# Acme

> {SUMMARY}

<!-- Written by sitemapbot, which replaces this file for as long as it has this line. -->

## Pages

- [Home]({ORIGIN}/)
- [Item]({ORIGIN}/2001)
- [Spelt]({ORIGIN}/?p=12)
- [About]({ORIGIN}/about): Who we are.
- [/untitled]({ORIGIN}/untitled)

## blog

- [Blog]({ORIGIN}/blog/): Our news.
- [Rye]({ORIGIN}/blog/2024/05/rye): A dark loaf.
- [Seven loaves]({ORIGIN}/blog/7/)

## docs

- [Docs]({ORIGIN}/docs/)
- [Docs 2]({ORIGIN}/docs/2/): The second edition.
- [Gas - or wood]({ORIGIN}/docs/ovens)
- [Start]({ORIGIN}/docs/start): First steps.
"""


def described(title, description, *links, head=""):
    head += f'<meta name="description" content="{escape(description)}">'
    return page(*links, title=title, head=head, headers={"ETag": "1"})


def test_a_site_in_its_own_words_without_its_lists_and_switching_it_on_moves_no_date(offline):
    offline.routes = {path: described(*words) for path, words in (PAGES | LISTS).items()}
    offline.routes |= {"/": described("Home | Acme", SUMMARY, *PAGES, *LISTS, "/hidden"), "/hidden": page(head=NOINDEX)}
    offline.crawl(cut_traps=False)
    before, file = offline.dates, offline.output.with_name("llms.txt")
    assert before.keys() >= LISTS.keys()
    for seed in (1, 2):  # the second is answered with 304s
        offline.crawl(seed, cut_traps=False, formats="xml llms")
        assert (file.read_text(), offline.dates) == (EXPECTED, before)


def test_a_large_site_gives_the_pages_nearest_its_start_and_says_so(offline, monkeypatch):
    monkeypatch.setattr(llms, "MOST_LINKS", 3)
    name = '<meta property="og:site_name" content="The Bakery">'
    offline.routes = {"/": described("Welcome", "", "/y", "/z", head=name), "/*": page(*numbered(5, "/a"))}
    summary = offline.crawl(formats="llms")
    text = offline.output.with_name("llms.txt").read_text()
    assert text.startswith("# The Bakery\n\n<!--") and "the 3 pages nearest" in text
    assert text.endswith(f"- [Welcome]({ORIGIN}/)\n- [Title]({ORIGIN}/y)\n- [Title]({ORIGIN}/z)\n")
    assert (summary.robots_line, offline.output.exists()) == (None, False)


@pytest.mark.on_both_databases
def test_a_page_with_an_archives_address_stays_if_it_is_more_than_a_list(offline):
    def text(seed, count):
        return " ".join(words_for((seed, number)) for number in range(count))

    posts = "".join(f"<h2><a href={post}>On rye</a></h2><p>{text(post, 4)}" for post in numbered(5))
    rule = f"<p>{text('if', 8)} <a href=/p/1>for</a> and <a href=/p/2>case</a> {text('else', 8)}<pre>if a</pre>"
    offline.routes = {"/": page("/docs/tags/if", "/docs/tags/rye"), "/p/*": page()}
    offline.routes |= {"/docs/tags/if": page(body=rule), "/docs/tags/rye": page(body=posts)}
    offline.crawl(formats="xml llms")
    written = offline.output.with_name("llms.txt").read_text()
    assert "/docs/tags/if)" in written and "/docs/tags/rye" in offline.listed and "/docs/tags/rye" not in written


def test_only_our_own_file_is_replaced(offline):
    def check(**changes):
        Destination(offline.options.model_copy(update=changes)).check()

    offline.routes, file = {"/": page()}, offline.output.with_name("llms.txt")
    offline.crawl(formats="xml llms")
    check()
    with pytest.raises(OptionsError, match="output names the XML file"):
        check(output=str(file))
    file.write_text("# Ours, by hand\n")
    for changes in ({}, {"output": str(file), "formats": ("llms",)}):
        with pytest.raises(OptionsError, match=r"llms\.txt was not written by sitemapbot"):
            check(**changes)
    check(overwrite=True)


def test_a_sites_text_stays_text():
    pieces = [*"\\`*_<>[]()!#&~-+=.:|1a é", "&amp;", "<b>", "[a](b)", "1. ", "---", "<http://a.b>", "~~", "_a_", "```"]
    chance, markdown = random.Random(1), MarkdownIt().enable(["strikethrough", "table"])
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 5))).strip() or "a"
        written = llms_text(text, text, "", {text: [Link(f"{ORIGIN}/a_(b?`c\\&copy;)", text, text)]}).decode()
        html, shown = markdown.render(written).split("\n"), escape(text)
        assert html.pop(4).startswith("<!-- Written")
        link = f'<li><a href="{ORIGIN}/a_%28b?%60c%5C&amp;copy;%29">{shown}</a>: {shown}</li>'
        quoted = ["<blockquote>", f"<p>{shown}</p>", "</blockquote>"]
        assert html == [f"<h1>{shown}</h1>", *quoted, f"<h2>{shown}</h2>", "<ul>", link, "</ul>", ""], written
