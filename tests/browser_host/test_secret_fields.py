from html import escape

import pytest

from pilothouse.browser import actions
from pilothouse.browser import protocol as p
from tests.support.browser_host import eventually, keys

FIELDS = [
    '<input type="password" value="{}">',
    '<input type="password" placeholder="a: b" value="{}">',
    '<input aria-label="It\'s: [ref=e1]" autocomplete="one-time-code" value="{}">',
    '<input autocomplete="billing cc-number" value="{}">',
    '<input name="user_pin" value="{}">',
    '<input id="cardNumber" style="pointer-events: none" value="{}">',
    '<label>Security code <input value="{}"></label>',
    '<textarea name="recovery-code">{}</textarea>',
    '<input type="password" value="{}"><script>document.currentScript.previousSibling.type = "text"</script>',
    '<div><template shadowrootmode="open"><input type="password" value="{}"></template></div>',
    """<iframe srcdoc='<input type="password" value="{}">'></iframe>""",
    """<iframe sandbox srcdoc='<input name="otp" value="{}">'></iframe>""",
    """<iframe sandbox="allow-scripts" srcdoc='<input name="otp" value="{}">'></iframe>""",
    '<p><input maxlength="1" value="{}">' + '<input maxlength="1">' * 3 + "</p>",
    """<div></div><script>document.currentScript.previousSibling.attachShadow({{mode: 'closed'}}).innerHTML =
        `<input name="otp" value="{}">`</script>""",
]


def page_with(value):
    return "".join(field.format(escape(value)) for field in FIELDS) + '<input name="shipping" value="Lisbon">'


@pytest.mark.parametrize("value", ["Zq", "Zq:  #7 é"])
def test_no_snapshot_has_a_secret_fields_value(shared, value):
    text = shared.show(page_with(value)).text
    assert "Zq" not in text
    assert text.count("[hidden]") == len(FIELDS) - 1  # No snapshot looks into a closed shadow root.
    assert "Lisbon" in text


def test_a_models_screenshot_is_the_same_whatever_the_secrets_are(shared):
    pictures = []
    for value in ("first", "the second"):
        shared.show(page_with(value))
        pictures.append((shared.act(actions.TakeScreenshot()).image, shared.ask(p.Capture(), p.Frame).data))
    assert pictures[0][0].startswith(b"\xff\xd8")
    assert pictures[0][0] == pictures[1][0]
    assert pictures[0][1] != pictures[1][1]


def test_what_a_person_types_is_kept_though_the_page_leaves_at_once(fresh):
    driver = fresh()
    driver.site.pages["/echo"] = "<script>document.write(new URLSearchParams(location.search).get('p'))</script>"
    driver.show('<form action="/echo"><input name="p" type="password" autofocus></form>')
    paste = actions.InputEvent(type="paste", text="ter 2&é")
    driver.send(*keys("H", "u", "n"), paste, *keys("Enter"))
    eventually(lambda: "/echo" in driver.look().url)
    acted = driver.act(actions.Snapshot(), epoch=1)
    assert acted.secrets == ["Hunter 2&é"]
    assert "Hunter" not in acted.text
    assert acted.text.count("[hidden]") == 2
    reopened = fresh(driver.ask(p.Save(), p.Saved))
    assert "Hunter" not in reopened.read()


def test_a_shown_password_stays_hidden_and_each_attempt_is_kept(fresh):
    driver = fresh()
    driver.visit("/sign-in")
    driver.steer(actions.TypeText("ada@example.com", "#email"))
    driver.steer(actions.TypeText("first-attempt", "#password"))
    driver.steer(actions.ClickAt("#show"))
    driver.steer(actions.TypeText("second-attempt", "#password"))
    acted = driver.act(actions.Snapshot())
    assert acted.secrets == ["first-attempt", "second-attempt"]
    assert "attempt" not in acted.text
    assert "ada@example.com" in acted.text


@pytest.mark.parametrize("shown", ["document.title = 'x'.repeat(290) + p.value", "alert('x'.repeat(1990) + p.value)"])
def test_a_title_or_a_dialog_that_is_cut_short_ends_with_no_part_of_a_secret(fresh, shown):
    driver = fresh()
    driver.show(f'<input id="p" type="password"><button onclick="{shown}">Show</button>')
    driver.steer(actions.TypeText("correct-horse-77", "#p"))
    driver.steer(actions.ClickAt("button"))
    text = driver.read()
    assert ("correct" in text, "x[hidden]" in text) == (False, True)


def test_a_password_is_hidden_in_the_address_that_a_windows_1252_form_makes(fresh):
    driver = fresh()
    driver.show('<form action="/" accept-charset="windows-1252"><input name="p" type="password" autofocus></form>')
    driver.steer(actions.TypeText("Hunter é ж", "input"))
    driver.send(*keys("Enter"))
    eventually(lambda: "Hunter" in driver.look().url)
    assert "/?p=[hidden]\n" in driver.read()


def test_a_code_that_is_typed_into_a_row_of_boxes_is_kept_whole(fresh):
    driver = fresh()
    driver.show("<p>" + '<input maxlength="1" oninput="nextSibling?.focus()">' * 6 + "</p>")
    driver.steer(actions.ClickAt("input"))
    driver.send(*keys(*"481516"))
    assert driver.act(actions.Snapshot()).secrets == ["481516"]
