"""The page at /mcpd/, in a real browser."""

import json
import sys

import pytest

from harness.browser import CHROMIUM, Browser
from harness.daemon import server_table
from harness.pool import scripted_table
from harness.scripted_ollama import calls, done, text

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")

MARKUP = "<b>bold<iframe>"
CONFIG = scripted_table("kit", "--tools", "echo,write,fetch,fail,crash", allow=[])


@pytest.fixture(scope="module")
def browser():
    instance = Browser()
    yield instance
    instance.stop()


@pytest.fixture
def tab(browser):
    browser.open({})
    browser.fakeClock()
    return browser


def visit(tab, daemon):
    tab.goto(f"{daemon.url}/mcpd")
    tab.waitForSelector("#dashboard")


def until(tab, selector):
    """Skips the wait for the next poll."""
    tab.runClock(2000)
    tab.waitForSelector(selector)


def test_shows_a_turn_without_what_was_said(tab, start_pool, scripted):
    daemon = start_pool(CONFIG, "kit").daemon
    visit(tab, daemon)
    assert tab.innerText("#health") == "Running"
    assert tab.innerText("#servers").split() == ["kit", "5", "tools", "ready"]
    assert daemon.url in tab.innerText("#no-turns")

    def script(body):
        if body["messages"][-1]["role"] == "user":
            return [calls(("echo", {"text": "private argument"}), ("fail", {})), done()]
        return [text("private answer"), done(prompt_eval_count=8192)]

    scripted.script = script
    daemon.chat("m", "private question")
    until(tab, "#turns li")
    assert tab.innerText("#turns .context") == "25% of context"
    tab.click("#turns summary")
    spans = tab.texts(".spans .name")
    assert (spans[0], set(spans[1:3]), spans[3]) == (
        "model",
        {"kit/echo", "kit/failerror"},
        "model",
    )
    assert "private" not in tab.content()
    assert tab.seen()["errors"] == []
    assert all(url.startswith(f"{daemon.url}/mcpd") for url in tab.seen()["urls"])

    scripted.script = lambda body: (500, {"error": "out of memory"})
    for _ in range(5):
        daemon.http.post("/api/chat", json={"model": "m", "messages": [{"role": "user"}]})
    until(tab, "#notices >> text=The last turn failed")
    tab.click("text=Show all 6")
    assert tab.texts("#turns summary .badge") == ["failed"] * 5
    assert len(tab.texts("#turns summary")) == 6


def test_markup_stays_text_and_fits_a_phone(tab, start_pool, tmp_path):
    name = MARKUP + "x" * 60
    tool = {"name": name, "description": MARKUP + "\u202e", "inputSchema": {"type": "object"}}
    (tmp_path / "tools.json").write_text(json.dumps([tool]))
    pool = start_pool(
        f"import = [{json.dumps(MARKUP)}]\n"
        + scripted_table(json.dumps(MARKUP), "--catalog", tmp_path / "tools.json")
        + server_table("dying", sys.executable, "-c", f"raise SystemExit({MARKUP!r})")
        + server_table("missing", MARKUP),
        MARKUP,
    )
    pool.call(pool.daemon.http.get("/mcpd/tools").json()["tools"][0]["offered_as"])
    pool.daemon.chat(MARKUP, "[]")
    pool.daemon.config_file.write_text('"<b>" = 1')
    tab.setViewportSize({"width": 320, "height": 640})
    visit(tab, pool.daemon)
    until(tab, "#notices .bad >> text=<b>: unknown key")
    tab.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")

    for place in (
        *("#notices", "#servers .name", "#servers .reason", "#servers pre", "#tools .description"),
        *("#tools .name", "#turns .what .name", "#turns .what .facts", ".spans .name"),
    ):
        tab.waitForSelector(f'{place}:has-text("{MARKUP}")')
    assert tab.innerText("#tools .description").endswith(r"\u202e")
    assert tab.texts("main b, main iframe") == []
    assert tab.seen()["errors"] == []
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    with pytest.raises(AssertionError, match="TrustedHTML"):
        tab.evaluate("document.body.innerHTML = '<b>'")


def test_works_by_keyboard_and_an_update_keeps_the_place(tab, start_pool):
    pool = start_pool(CONFIG, "kit")
    visit(tab, pool.daemon)
    tab.key("/")
    tab.fill(":focus", "RETURNS kit/")
    assert tab.texts("#tools .name") == ["kit/echo", "kit/fail"]
    assert tab.innerText("#tool-count").startswith("2 of 5")
    tab.selectOption("#policy", "ask")
    assert tab.innerText("#no-tools") == "No tool matches."
    tab.fill("#search", "")
    assert tab.texts("#tools .name") == ["kit/write"]

    tab.key("Shift+Tab")
    tab.key("Enter")
    pool.call("crash")
    pool.until("kit", "ready", restarts=1)
    until(tab, "#servers details[open] summary:focus >> text=1 restart")


def test_asks_for_the_key(tab, start_daemon, scripted):
    key = "open-sesame"
    daemon = start_daemon(scripted, f'api_keys = ["{key}"]')
    tab.goto(f"{daemon.url}/mcpd/")
    tab.fill("#key:focus", "wrong €")
    assert not tab.isVisible("#dashboard")
    tab.key("Enter")
    tab.waitForSelector("text=That key was not accepted.")
    tab.fill("#key:focus", key)
    tab.key("Enter")
    tab.waitForSelector("#tools >> text=get_time")
    tab.reload()
    tab.waitForSelector("#tools >> text=get_time")
    assert not tab.isVisible("#unlock")
    assert key not in tab.content() + str(tab.seen()["urls"])


def test_rests_while_hidden_and_says_when_the_daemon_is_gone(tab, start_daemon, scripted):
    daemon = start_daemon(scripted)
    visit(tab, daemon)
    tab.evaluate("""{
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        const real = fetch;
        window.polls = 0;
        fetch = (route, options) => ((polls += route === "status"), real(route, options));
    }""")
    tab.runClock(60_000)
    assert tab.evaluate("polls") == 0

    daemon.stop()
    tab.evaluate("delete document.hidden, document.dispatchEvent(new Event('visibilitychange'))")
    until(tab, "#dashboard.stale")
    assert tab.innerText("#health") == "Not answering"

    daemon.command[3] = f"127.0.0.1:{daemon.port}"
    daemon.start()
    until(tab, "#health >> text=Running")
    assert tab.texts("#notices li") == []
