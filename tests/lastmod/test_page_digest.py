"""With no state, furniture and prices are told as they are with it, or the date is left out."""

import shutil

import pytest

from tests.stories.test_lost_state import OLD, POSTS, backdate, post
from tests.support.pages import page


@pytest.fixture
def moved(offline):
    """Takes a post by its number, before and after. Gives the dates that are no longer the old one."""

    def moved(*versions):
        for version in versions:
            if offline.output.exists():
                backdate(offline.output)
                shutil.rmtree(offline.state)
            offline.routes = {"/": page(*POSTS)} | {f"/p/{n}": version(n) for n in range(1, len(POSTS) + 1)}
            offline.crawl()
        return {address: date for address, date in offline.dates.items() if date != OLD}

    return moved


@pytest.mark.parametrize("markup", ['<img src="{}">', '<a href="{}">The plan</a>'])
def test_a_file_is_known_by_its_name(moved, today, markup):
    def showing(*files):
        return lambda n: post(n, body=markup.format(files[n - 1]) if n <= len(files) else "")

    before, now = showing("/i/north.png", "/i/south.png"), showing("https://cdn.example/north.png", "/i/west.png")
    assert moved(before, now) == {"/p/2": today}


@pytest.mark.parametrize("ages", [("6 days", "a week"), ("a week", "13 days")], ids=str)
def test_an_age_in_words_is_no_edit(moved, ages):
    def aged(age):
        return lambda n: post(n, body=f"<span class=age>{age if n == 1 else f'{n + 20} days'} ago</span>")

    assert moved(*map(aged, ages)) == {"/p/1": None}


def test_new_prices_on_every_page_take_the_later_dates_that_the_site_declares(moved):
    def priced(price, year):
        declared = '<meta property="article:modified_time" content="{}-0{}-05">'
        return lambda n: post(n, price=price, body=declared.format(year, n))

    assert moved(priced(5, 2019), priced(9, 2024)) == {f"/p/{n}": f"2024-0{n}-05" for n in range(1, 9)}
    assert moved(priced(9, 2025)) == {}


def test_a_price_in_json_ld_is_no_counter(moved, today):
    def offered(rise):
        offer = '<script type="application/ld+json">{"@type": "Product", "offers": {"price": "%d"}}</script>'
        return lambda n: post(n, body=offer % (100 * n + rise(n)))

    assert moved(offered(lambda n: 0), offered(lambda n: n == 2)) == {"/p/2": today}
    assert moved(offered(lambda n: 10)) == dict.fromkeys(POSTS)
