"""A small laptop's height goes to the page, and not to the bar above it."""

from e2e.batching import press


def test_an_admins_bar_is_one_line_at_1024(open_server, page, snap):
    page.goto(open_server("--no-worker").link)
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").fill("correct horse")
    press(page, "Create account")
    one_line = page.get_by_role("banner").bounding_box()["height"]

    page.set_viewport_size({"width": 1024, "height": 640})

    snap("bar-small-window")
    assert page.get_by_role("banner").bounding_box()["height"] == one_line
    assert page.get_by_role("searchbox").bounding_box()["width"] >= 120
