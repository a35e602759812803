import pytest

from im_pytest import cases, requires


@requires.escape
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (' The "Tern" sails. ', ' The "Tern" sails. '),
        ("nets & lines & pots", "nets &amp; lines &amp; pots"),
        ("1 < 2 < 3", "1 &lt; 2 &lt; 3"),
        ("3 > 2 > 1", "3 &gt; 2 &gt; 1"),
        ("&lt;", "&amp;lt;"),
    ],
)
def test_escape(module, text, expected):
    assert module.escape(text) == expected


@requires.mark_references
@pytest.mark.points(2)
@cases("references/*.txt")
def test_mark_references(module, case):
    case.check(module.mark_references(case.input))


@requires.to_xml
@pytest.mark.points(3)
@cases("laws/*.txt", expected=".xml")
def test_to_xml(module, case):
    case.check(module.to_xml(case.input))
