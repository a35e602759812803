"""A class's report, opened from disk."""

import pytest
from made_up_class import DNA, RNA, checked, unchecked, write_site

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def visit(page, tmp_path):
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request.url))

    def open_report(*args):
        write_site(tmp_path / "report", *args)
        page.goto((tmp_path / "report" / "index.html").as_uri())
        return page.locator("#grid tbody th")

    yield open_report
    assert not troubles


def test_sort_filter_and_follow_links(page, visit):
    ada, bo = checked("Ada"), checked("Bo", one="returns None", two="returns None")
    names = visit([ada, bo, unchecked("Cy"), checked("Søren #1 é", one="returns None")])
    expect(names).to_have_text(["Ada", "Bo", "Cy", "Søren #1 é"])
    page.get_by_role("button", name="Total").click()
    expect(names).to_have_text(["Cy", "Bo", "Søren #1 é", "Ada"])
    page.get_by_role("button", name="Total").click()
    expect(names).to_have_text(["Ada", "Søren #1 é", "Bo", "Cy"])

    page.select_option("#show", label="Needs a person")
    expect(names).to_have_text(["Cy"])
    page.select_option("#show", label="Earned zero")
    expect(names).to_have_count(0)
    page.get_by_role("link", name="See all 2").click()
    expect(names).to_have_text(["Bo", "Søren #1 é"])
    page.fill("#find", "SØREN")
    expect(names).to_have_count(1)

    names.get_by_role("link").click()
    expect(page.locator(".listing")).to_contain_text("return len(dna)")
    page.get_by_role("link", name="feedback page").click()
    expect(page.locator("h1")).to_have_text("Feedback for Søren #1 é")
    expect(page.get_by_role("link")).to_have_count(0)
    page.go_back()
    page.get_by_role("link", name="The class").click()
    page.locator("#person").get_by_role("link", name="Cy").click()
    expect(page.locator("main")).to_contain_text("Why it is missing.")


def test_several_projects_and_a_name_that_looks_like_markup(page, visit):
    names = visit([checked(MARKUP), checked(MARKUP, scheme=RNA, reverse=MARKUP)], [DNA, RNA])
    expect(names).to_have_text([MARKUP])
    expect(page.locator("#grid td")).to_have_text(["◐ 5", "✓ 3", "◐ 2", "feedback"])
    page.select_option("#project", label="rna")
    expect(page.locator("#grid td")).to_have_text(["checked", "◐ 2", "✗ 0", "✓ 2", "feedback"])
    expect(page.locator("img")).to_have_count(0)
    names.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(f"{MARKUP} · rna")


def test_a_large_class_is_drawn_in_part_and_searched_whole(page, visit):
    names = visit([checked(f"student {number}") for number in range(250)])
    expect(names).to_have_count(200)
    page.fill("#find", "249")
    expect(names).to_have_text(["student 249"])
    page.fill("#find", "")
    page.get_by_role("button", name="Show more").click()
    expect(names).to_have_count(250)
