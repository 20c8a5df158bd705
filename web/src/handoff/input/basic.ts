import type { BrowserInput, Key, PilothouseBrowser, Tool } from "../sdk";

const PLAIN_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Arrow(Up|Down|Left|Right)|Home|End|Page(Up|Down))$/;
const SHIFT = 8;

export const BASIC_TOOLS: Tool[] = ["click", "type", "press_key", "scroll"];

/** For a grant without `input`: does what the events mean with whichever of the basic tools it has. */
export async function sendBasic(browser: PilothouseBrowser, tools: Tool[], events: BrowserInput[]): Promise<void> {
  let text = "";
  async function typeText() {
    if (text && tools.includes("type")) await browser.type(text);
    text = "";
  }
  for (const event of events) {
    const command = commandOf(browser, event, tools);
    if (typeof command === "string") text += command;
    else if (command && tools.includes(command.tool)) await typeText().then(command.run);
  }
  await typeText();
}

type Command = { tool: Tool; run: () => Promise<unknown> };

/** Text is given as it is, so that a run of characters goes in one call. */
function commandOf(browser: PilothouseBrowser, event: BrowserInput, tools: Tool[]): Command | string | undefined {
  const press = (key: Key): Command => ({ tool: "press_key", run: () => browser.pressKey(key) });
  switch (event.type) {
    case "pointer":
      if (event.action !== "up" || event.button !== "left") return;
      return { tool: "click", run: () => browser.click({ x: event.x, y: event.y }) };
    case "wheel":
      return { tool: "scroll", run: () => browser.scroll(Math.round(event.delta_y), Math.round(event.delta_x)) };
    case "key": {
      const { key, action, modifiers = 0 } = event;
      if (action !== "down") return;
      if (key === "Tab" && modifiers === SHIFT) return press("Shift+Tab");
      if (PLAIN_KEY.test(key)) return press(key as Key);
      if (modifiers & ~SHIFT) return key === "a" ? press("ControlOrMeta+A") : undefined;
      if (key === " " && tools.includes("press_key")) return press("Space");
      return [...key].length === 1 ? key : undefined;
    }
    default:
      return event.text;
  }
}
