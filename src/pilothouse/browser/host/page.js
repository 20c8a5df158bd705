// Runs in every frame before the page's own scripts. It is never given a secret from another frame.
(() => {
  const TELLING = new RegExp(
    "\\b(pass ?(word|code|phrase|wd)|pass|pwd|pw|pin|t?otp|2 ?fa|mfa|cv[vcn] ?2?|csc|ccv|one ?time" +
      "|(security|verification|verify|auth\\w*|recovery|backup|sms|access|login|digit) ?code" +
      "|(card|cc) ?(num\\w*|no|code|exp\\w*|verification)|credit ?card|secret)\\b|passw(or)?[dt]",
    "i",
  );
  const BY_AUTOCOMPLETE = /password|one-time-code|cc-(number|csc|exp)/i;
  const NOT_TEXT = /^(hidden|checkbox|radio|button|submit|reset|image|file|range|color)$/;
  const COVER = {
    transition: "none",
    background: "gray",
    "background-clip": "border-box",
    "-webkit-text-fill-color": "transparent",
    filter: "contrast(0)",
  };

  const known = new WeakSet();
  const shadows = new WeakMap();
  const entries = new WeakMap();
  const valuesSeen = new Set();
  const covered = new Map();

  const shadowOf = (element) => element.shadowRoot ?? shadows.get(element);
  const contentOf = (field) => (field.isContentEditable ? field.textContent : String(field.value ?? ""));
  const words = (text) => (text ?? "").replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ");

  function isField(element) {
    if (element.localName === "input") return !NOT_TEXT.test(element.type);
    return element.matches("textarea, select, [contenteditable]:not([contenteditable=false])");
  }

  function namesOf(field) {
    const attributes = ["name", "id", "placeholder", "aria-label", "title"].map((name) => field.getAttribute(name));
    const labels = [...(field.labels ?? []), ...(field.ariaLabelledByElements ?? [])];
    return [...attributes, ...labels.map((label) => label.textContent.slice(0, 200))];
  }

  // A code is often typed into a row of nameless boxes, one for each character.
  function boxesOfCode(field) {
    const row = field.maxLength === 1 && (field.parentElement?.parentElement ?? field.getRootNode());
    const boxes = row ? [...row.querySelectorAll('input[maxlength="1"]')] : [];
    return boxes.length >= 4 ? boxes : null;
  }

  function isSecret(field) {
    if (!isField(field)) return false;
    const secret =
      known.has(field) ||
      field.type === "password" ||
      BY_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "") ||
      boxesOfCode(field) !== null ||
      namesOf(field).some((name) => TELLING.test(words(name))) ||
      (getComputedStyle(field).webkitTextSecurity ?? "none") !== "none";
    if (secret) known.add(field);
    // "Show password" may put the value in another field.
    return secret || valuesSeen.has(contentOf(field));
  }

  function* secretFields(root = document) {
    for (const element of root.querySelectorAll("*")) {
      if (isSecret(element)) yield element;
      if (shadowOf(element)) yield* secretFields(shadowOf(element));
    }
  }

  function focused() {
    let element = document.activeElement;
    while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
    return element;
  }

  function remember(value) {
    if (value.length >= 6) valuesSeen.add(value);
  }

  // An entry ends when its value is replaced or cut after it grew, so each value that may have been sent is kept.
  function report(field, value) {
    const last = entries.get(field);
    if (last?.value === value) return;
    const grew = !last || value.startsWith(last.value);
    const goesOn = last && !last.ended && (grew || !last.grew);
    const id = goesOn ? last.id : String(Math.random());
    if (goesOn) valuesSeen.delete(last.value);
    entries.set(field, { id, value, grew });
    remember(value);
    window.__pilothouseTyped?.(id, value);
  }

  function noteEdit(event) {
    const field = event.composedPath()[0];
    if (!(field instanceof Element) || field.localName === "select" || !isSecret(field)) return;
    const boxes = boxesOfCode(field);
    if (boxes) report(boxes[0], boxes.map(contentOf).join(""));
    else if (event.type === "input") report(field, contentOf(field));
    else if (entries.has(field) && (event.type === "change" || event.key === "Enter")) entries.get(field).ended = true;
  }

  // A native list is a window of its own, which no frame shows. This one is drawn in the page while it is open.
  const listStyle = new CSSStyleSheet();
  listStyle.replaceSync(`
    select[data-pilothouse-open], select[data-pilothouse-open]::picker(select) { appearance: base-select !important }
    select[data-pilothouse-open]::picker(select) { color: CanvasText; background: Canvas }`);

  function drawListInPage(event) {
    const select = event.composedPath()[0];
    if (!event.isTrusted || select.localName !== "select" || select.multiple || select.size > 1) return;
    if (event.type === "keydown" && ![" ", "Enter", "F4"].includes(event.key) && !event.altKey) return;
    if (getComputedStyle(select).appearance === "base-select") return;
    const root = select.getRootNode();
    if (!root.adoptedStyleSheets.includes(listStyle)) root.adoptedStyleSheets.push(listStyle);
    const size = { width: `${select.offsetWidth}px`, height: `${select.offsetHeight}px` };
    const same = { ...size, boxSizing: "border-box", minHeight: "0", paddingBlock: "0", alignItems: "center" };
    const keepingSize = select.animate([same, same], { duration: 1, fill: "both" });
    select.toggleAttribute("data-pilothouse-open", true);
    getComputedStyle(select).appearance; // The browser's own handler, which runs next, needs the new style.
    const watching = setInterval(() => {
      if (select.matches(":open, :active")) return;
      clearInterval(watching);
      select.removeAttribute("data-pilothouse-open");
      keepingSize.cancel();
    }, 200);
  }

  // All sessions share Chromium's clipboard, so nothing is ever pasted from it.
  function refuseOwnPaste(event) {
    if (!event.isTrusted) return;
    event.stopImmediatePropagation();
    event.preventDefault();
  }

  const typeChanges = new MutationObserver((changes) => {
    for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === "password") known.add(target);
  });

  function watch(events, root) {
    for (const type of ["input", "change", "keydown"]) events.addEventListener(type, noteEdit, true);
    for (const type of ["pointerdown", "keydown"]) events.addEventListener(type, drawListInPage, true);
    events.addEventListener("paste", refuseOwnPaste, true);
    typeChanges.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  }

  watch(window, document);
  // `document.open()` drops every listener, and replaces the document's children.
  new MutationObserver(() => watch(window, document)).observe(document, { childList: true });
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(attach, host, options) {
      const root = Reflect.apply(attach, host, options);
      shadows.set(host, root);
      watch(root, root);
      return root;
    },
  });
  if (window.ServiceWorkerContainer) {
    ServiceWorkerContainer.prototype.register = () => Promise.reject(new DOMException("Blocked", "SecurityError"));
  }

  const helpers = {
    isSecret,
    secretValues() {
      const values = [...secretFields()].filter((field) => field.localName !== "select").map(contentOf);
      values.forEach(remember);
      return values.filter(Boolean);
    },
    cover() {
      for (const field of secretFields()) {
        if (!covered.has(field)) covered.set(field, field.style.cssText);
        for (const [name, value] of Object.entries(COVER)) field.style.setProperty(name, value, "important");
      }
      return true;
    },
    uncover() {
      for (const [field, style] of covered) field.style.cssText = style;
      covered.clear();
    },
    focused,
    selection() {
      const field = focused();
      if (field?.type === "password") return "";
      if (field?.selectionStart == null) return String(getSelection());
      return field.value.slice(field.selectionStart, field.selectionEnd);
    },
    // Whether the page leaves it to the browser to put the text in.
    paste(text) {
      const target = focused() ?? document.documentElement;
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      const secret = isSecret(target);
      const options = { clipboardData, bubbles: true, cancelable: true, composed: true };
      const isLeft = target.dispatchEvent(new ClipboardEvent("paste", options));
      if (secret && !isLeft) window.__pilothouseTyped?.(String(Math.random()), text);
      return isLeft;
    },
  };
  Object.defineProperty(window, "__pilothouse", { value: Object.freeze(helpers), configurable: true });
})();
