import pytest

from sitemapbot.cli.flags import given
from sitemapbot.errors import OptionsError
from sitemapbot.options import Options


def parse(**arguments):
    options = Options.parse({"url": "example.com", **arguments})
    assert Options.parse(options.model_dump(exclude_unset=True)) == options  # as the Python API does
    return options


@pytest.mark.parametrize(
    "value",
    [
        "blog=/blog/ shop=/p/ shop=/*?id=",
        " blog = /blog/\r\nshop=/p/\tshop= /*?id= ",
        ["blog=/blog/", "shop=/p/ shop=/*?id="],
        given({"sections": ("blog = /blog/", "shop=/p/ shop=/*?id=")})["sections"],
        {"blog": "/blog/", "shop": ["/p/", "/*?id="]},
        {"blog": ["/blog/"], "shop": "/p/ /*?id="},
    ],
)
def test_sections_as_people_write_them(value):
    assert parse(sections=value).sections == {"blog": ("/blog/",), "shop": ("/p/", "/*?id=")}


def test_auto_none_and_other_scripts():
    assert [parse(sections=value).sections for value in ("auto", ["Auto"], "", [])] == ["auto", "auto", {}, {}]
    assert list(parse(sections="हिन्दी=/hi/ cafe\u0301=/c/ blog-2024=/b/").sections) == ["हिन्दी", "café", "blog-2024"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *((value, "names with patterns") for value in ("blog", "/blog/", "a=", "auto a=/a", True, [{"a": "/a"}])),
        *((value, "give the name again") for value in ("a=/a /b", "a=/a,b=/b", "a=/a; b=/b", "a=/a,/b")),
        *(({name: "/a"}, "file's name") for name in ("../a", "a/b", "a.b", "a b", "", "a\0", "-a", "a" * 41)),
        ("a=blog/", "starts with /"),
        ({"a": []}, "has no pattern"),
        ("2024=/2024/", "is a number"),
        ("a=/a A=/b", "share a file"),
        ("a=/a a-2=/b", "a-2 is the name of a part of a"),
        ("a-2=/a a=/b", "a-2 is the name of a part of a"),
        ("a=/a b=/a", "the same pattern"),
        ([f"s{number}=/{number}" for number in range(101)], "100 sections"),
    ],
)
def test_sections_that_are_refused(value, message):
    with pytest.raises(OptionsError, match=f"Bad value for sections: .*{message}"):
        parse(sections=value)


def test_a_share():
    assert {parse(guard=value).guard for value in ("10%", " 10 %", "0.1", ".1", "0,1", 0.1)} == {0.1}
    shares = [parse(guard=value).guard for value in ("29%", "100%", "1%", "0.001%", 0, "")]
    assert shares == [0.29, 1, 0.01, 0.00001, 0, None]


@pytest.mark.parametrize(
    ("value", "message"),
    [(10, "write 10%"), ("1", "write 1%"), ("1,000", "not a number of pages"), ("101%", "over 100%")]
    + [(value, "from 0% to 100%") for value in ("-1%", "off", "nan", False)],
)
def test_a_share_that_is_refused(value, message):
    with pytest.raises(OptionsError, match=message):
        parse(guard=value)
