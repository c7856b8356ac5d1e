"""An admin lets a colleague and a program in, and puts them out again."""

import httpx
from playwright.sync_api import expect

from e2e.batching import check_usable, press


def sign_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")


def test_a_colleague_and_a_token_from_first_day_to_last(
    open_server, page, new_context, snap, expected_errors
):
    expected_errors.append("Content Security Policy")  # Which axe causes.
    page.on("dialog", lambda dialog: dialog.accept())
    server = open_server("--no-worker")
    page.goto(server.link)
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").fill("correct horse")
    press(page, "Create account")

    page.get_by_role("link", name="Access").click()
    page.get_by_label("Name").fill("Grace")
    page.get_by_label("Password").fill("first password")
    page.get_by_role("radio", name="operator").check()
    press(page, "Add user")
    expect(page.get_by_role("row", name="Grace")).to_contain_text("operator")
    snap("access-1-users")
    check_usable(page)

    grace = new_context().new_page()
    grace.goto(server.url)
    sign_in(grace, "grace", "first password")
    grace.get_by_text("Grace", exact=True).click()
    expect(grace.get_by_role("link", name="Access")).to_have_count(0)
    grace.get_by_role("link", name="Change password").click()
    grace.get_by_label("Current password").fill("first password")
    grace.get_by_label("New password").fill("her own password")
    grace.get_by_label("Repeat it").fill("her own password")
    check_usable(grace)
    press(grace, "Change password")
    expect(grace.get_by_text("Password changed.")).to_be_visible()

    page.get_by_role("link", name="API tokens").click()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tokens = []
    for name, owner in (("deploys", ""), ("reports", "Grace")):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Owner").select_option(owner)
        press(page, "Create token")
        expect(page.get_by_text(f"Created {name}.")).to_be_visible()
        press(page, "Copy")
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        tokens.append({"Authorization": f"Bearer {page.evaluate('navigator.clipboard.readText()')}"})
    snap("access-2-tokens")
    check_usable(page)
    page.evaluate("delete Navigator.prototype.clipboard")  # As over plain HTTP.
    press(page, "Copied")
    expect(page.get_by_role("button", name="Press Ctrl+C")).to_be_visible()
    assert f"Bearer {page.evaluate('String(getSelection())').strip()}" == tokens[-1]["Authorization"]

    def statuses():
        url = f"{server.url}/api/instances"
        return [httpx.get(url, headers=token, trust_env=False, timeout=30).status_code for token in tokens]

    assert statuses() == [200, 200]
    press(page, "Revoke deploys")
    expect(page.get_by_text("Revoked deploys.")).to_be_visible()
    assert statuses() == [401, 200]

    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="Manage Grace").click()
    expect(page.get_by_text("revokes their tokens: reports")).to_be_visible()
    snap("access-3-user")
    check_usable(page)
    page.get_by_role("radio", name="viewer").check()
    press(page, "Change role")
    expect(page.get_by_text("Grace is now viewer.")).to_be_visible()
    assert statuses() == [401, 401]
    grace.goto(server.url)
    expect(grace.get_by_role("button", name="Sign in")).to_be_visible()

    page.get_by_role("link", name="Manage Grace").click()
    press(page, "Remove")
    page.get_by_role("link", name="Manage Ada").click()
    expect(page.get_by_text("This is the last admin.")).to_be_visible()
    snap("access-4-last-admin")
    page.get_by_role("link", name="Activity").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text("Removed the user Grace")
    snap("access-5-audit")
