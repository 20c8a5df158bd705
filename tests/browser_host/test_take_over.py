import asyncio
from contextlib import aclosing, suppress

import pytest

from pilothouse.browser import actions
from pilothouse.browser import protocol as p
from pilothouse.browser.client import BrowserRefused
from tests.support.browser_host import click_at, eventually, keys, pointer

ALT, CONTROL, META, SHIFT = 1, 2, 4, 8
FIELD = '<input autofocus oninput="document.title = `(${value})`">'
CLICKS = "<script>onclick = (e) => document.title = [e.x, e.y, innerWidth, innerHeight]</script>"


def shows(driver, title):
    eventually(lambda: driver.look().title == title, 5)


def jpeg_size(data):
    start = data.index(b"\xff\xc0")
    return int.from_bytes(data[start + 7 : start + 9]), int.from_bytes(data[start + 5 : start + 7])


def test_a_sign_in_through_a_popup_lasts_and_is_this_sessions_alone(fresh):
    driver = fresh()
    driver.visit("/account")
    driver.steer(actions.ClickAt("#sign-in"))
    eventually(lambda: driver.look().title == "Sign in")
    driver.steer(actions.TypeText("ada", "#email"))
    driver.send(*keys("Tab", *"pass!", "Enter"))
    eventually(lambda: len(driver.look().tabs) == 1)
    assert driver.site.sign_ins[-1] == ("ada", "pass!")
    assert driver.act(actions.Wait(5, "Signed in as ada")).error is None
    assert "Signed in as ada" in fresh(driver.ask(p.Save(), p.Saved)).read()
    assert "Not signed in" in fresh().visit("/account").text


def test_a_click_lands_on_the_pixel_seen_in_a_popup_too(fresh):
    driver = fresh()
    driver.site.pages["/clicks"] = CLICKS
    driver.show(f"""{CLICKS}<button onclick="window.open('/clicks', 'p', 'width=300,height=200')">Open</button>""")
    for _ in ("page", "popup"):
        assert (
            jpeg_size(eventually(lambda: driver.frames(0.7))[-1].data)
            == jpeg_size(driver.ask(p.Capture(), p.Frame).data)
            == p.VIEWPORT
        )
        driver.send(*click_at(1270, 711))
        shows(driver, "1270,711,1280,720")
        if len(driver.look().tabs) == 1:
            driver.steer(actions.ClickAt("button"))
            eventually(lambda: driver.look().url.endswith("/clicks"))


def test_editing_shortcuts_from_any_system(shared):
    shared.show(FIELD)
    shared.send(*keys(*"one two"), *keys("Backspace", modifiers=ALT))
    shows(shared, "(one )")
    shared.send(*keys("a", "x", "v", "v", modifiers=META), *keys("ArrowLeft", modifiers=META), *keys("@", modifiers=3))
    shows(shared, "(@one one )")
    shared.send(*keys("z", modifiers=CONTROL))
    shows(shared, "(one one )")
    for key in ("ControlOrMeta+A", "x", "Space", "Shift+b", "+"):
        shared.steer(actions.PressKey(key))
    shows(shared, "(x B+)")
    with pytest.raises(BrowserRefused, match="not a key"):
        shared.steer(actions.PressKey("Hyper+Q"))


def test_one_session_cannot_paste_what_another_copied(shared, fresh):
    shared.show(FIELD)
    shared.send(*keys(*"mine"), *keys("a", "c", modifiers=CONTROL))
    other = fresh()
    other.show(FIELD)
    other.send(*keys("v", modifiers=CONTROL), *keys("Insert", modifiers=SHIFT), *keys("."))
    shows(other, "(.)")


def test_input_method_text_arrives_once_and_a_paste_is_the_pages_to_handle(shared):
    shared.show(FIELD)
    shared.send(*keys("Process", "Process"), actions.InputEvent(type="text", text="日本語"))
    shows(shared, "(日本語)")
    shared.site.pages["/pastes"] = """<input onpaste="top.document.title = event.clipboardData.getData('text');
        return false" oninput="top.document.title = 'inserted'">"""
    shared.show('<iframe src="/pastes"></iframe>')
    shared.steer(actions.ClickAt("input"))
    shared.send(actions.InputEvent(type="paste", text="123 456"))
    shows(shared, "123 456")


def test_batches_apply_in_order_and_once(shared):
    shared.show(FIELD)

    def batch(seq):
        return shared.browser.ask(p.Steer(actions.Input(seq, keys(str(seq))), 0, "racer"), p.Done)

    async def race():
        await batch(1)
        await asyncio.gather(*map(batch, (4, 3, 2, 3, 1, 7, 6)))

    asyncio.run(race())
    shows(shared, "(123467)")


def test_a_native_select_opens_inside_the_page(shared):
    shared.show("""<select style="position: fixed; left: 0; top: 0; width: 200px; height: 30px"
        onchange="document.title = value"><option>One<option>Two<option>Three</select>""")
    closed = shared.ask(p.Capture(), p.Frame).data
    shared.send(*click_at(50, 15))
    eventually(lambda: len(shared.ask(p.Capture(), p.Frame).data) > len(closed) + 300)
    shared.send(*click_at(50, 66))
    shows(shared, "Two")
    shared.steer(actions.ChooseOption("select", ["Three"]))
    shows(shared, "Three")


def test_dragging(shared):
    drag = [pointer("down", 50, 50), *(pointer("move", x, 50) for x in (60, 150, 240, 250)), pointer("up", 250, 50)]
    box = "position: fixed; top: 0; width: 100px; height: 100px; left:"
    shared.show(f"""<div style="{box} 0" draggable="true"
        ondragstart="event.dataTransfer.setData('text', 'card')"></div>
        <div style="{box} 200px" ondragover="return false"
        ondrop="document.title = event.dataTransfer.getData('text'); return false"></div>""")
    shared.send(*drag)
    shows(shared, "card")
    shared.show("<script>onpointermove = (e) => { if (e.buttons) document.title += ` ${e.x}` }</script>")
    shared.send(*drag)
    shows(shared, "60 150 240 250")


def test_uploads_and_dialogs(shared):
    shared.show("""<input type="file" onchange="files[0].text().then((text) => alert(files[0].name + text))">""")
    files = [actions.File("a.txt", "text/plain", b" holds this")]
    with pytest.raises(BrowserRefused, match="not asking for a file"):
        shared.steer(actions.Upload(files))
    shared.send(*click_at(20, 18))
    eventually(lambda: shared.look().file_chooser == "one")
    shared.steer(actions.Upload(files))
    assert eventually(lambda: shared.look().dialog).message == "a.txt holds this"
    assert jpeg_size(shared.ask(p.Capture(), p.Frame).data) == p.VIEWPORT
    shared.steer(actions.AnswerDialog(accept=True))
    assert (shared.look().dialog, shared.look().file_chooser) == (None, None)


def test_a_gesture_from_before_the_hand_back_is_refused(fresh):
    driver = fresh()
    driver.act(actions.Snapshot(), epoch=1)
    with pytest.raises(BrowserRefused) as refusal:
        driver.steer(actions.ClickAt(x=1, y=1), epoch=0)
    assert refusal.value.reason == "stale"


@pytest.mark.slow
def test_frames_come_only_when_the_page_changes(shared):
    shared.visit("/colours")
    assert len(shared.frames(1)) == 1
    shared.visit("/animated")
    assert len(shared.frames(1)) > 3


@pytest.mark.slow
def test_watchers_share_one_capture_and_a_stalled_one_skips_ahead(fresh):
    driver = fresh()
    # Noise makes frames too large for the system's buffers to hold many.
    driver.show("""<canvas id="noise" width="1200" height="700"></canvas><script>
        const image = new ImageData(1200, 700), pixels = new Uint32Array(image.data.buffer);
        setInterval(() => {
            for (let at = 0; at < pixels.length; at++) pixels[at] = Math.random() < 0.5 ? 0 : 0xff000000;
            noise.getContext("2d").putImageData(image, 0, 0);
        }, 50)</script>""")

    async def watch(stall):
        frames = []
        async with aclosing(driver.browser.watch()) as replies:
            await anext(replies)
            await asyncio.sleep(stall)
            with suppress(TimeoutError):
                async with asyncio.timeout(6 - stall):
                    async for reply in replies:
                        frames += [reply] if isinstance(reply, p.Frame) else []
        return {frame.number: frame.data for frame in frames}

    async def watch_together():
        return await asyncio.gather(watch(0), watch(0), watch(5))

    first, second, stalled = asyncio.run(watch_together())
    common = first.keys() & second.keys()
    assert common
    assert all(first[number] == second[number] for number in common)
    assert len(stalled) < len(first)
    assert max(stalled) >= max(first) - 10
