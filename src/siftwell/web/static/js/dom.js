// Elements are only ever built from nodes and text, so nothing from a page or a question can become markup.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  alert: "M12 8v5m0 3.5v.01M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18Z",
  arrow: "M12 19V5m-6 6 6-6 6 6",
  book: "M12 6c-2-1.5-5-2-8-2v14c3 0 6 .5 8 2 2-1.5 5-2 8-2V4c-3 0-6 .5-8 2Zm0 0v14",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  code: "m8 8-4 4 4 4m8-8 4 4-4 4",
  down: "m6 9 6 6 6-6",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  external: "M14 4h6v6m0-6-9 9m7 1v6H4V6h6",
  file: "M14 3H6v18h12V7l-4-4Zm0 0v4h4",
  folder: "M3 6h6l2 2h10v11H3V6Z",
  globe: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18Zm-9-9h18M12 3c4 5 4 13 0 18-4-5-4-13 0-18Z",
  left: "m15 6-6 6 6 6",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1m2 4a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  menu: "M4 7h16M4 12h16M4 17h16",
  model: "M7 7h10v10H7V7Zm3-4v4m4-4v4m-4 10v4m4-4v4M3 10h4m-4 4h4m10-4h4m-4 4h4",
  more: "M5 11a1 1 0 1 0 .01 0M12 11a1 1 0 1 0 .01 0M19 11a1 1 0 1 0 .01 0",
  plus: "M12 5v14M5 12h14",
  right: "m9 6 6 6-6 6",
  search: "m20 20-4.5-4.5M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13Z",
  shield: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6l-7-3Zm-3 9 2 2 4-4",
  stop: "M5.5 5.5h13v13h-13z",
  table: "M4 5h16v14H4V5Zm0 5h16M4 14.5h16M10 5v14",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5Z",
  trash: "M4 7h16M9 7V4h6v3m3 0-1 13H7L6 7",
  up: "m6 15 6-6 6 6",
  upload: "M12 16V5m-5 4 5-5 5 5M5 20h14",
  zoom: "m20 20-4.5-4.5M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13ZM8 10.5h5M10.5 8v5",
};

/** `h("a.more", { href, onclick }, "text", child)`. Attributes and children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const drawn = new WeakMap();

/** Fills the element anew only if `data` has changed, and keeps the focus on the same control of the same row. */
export function redraw(element, data, content) {
  const key = JSON.stringify(data);
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  fill(element, content());
  if (focused) namesake(element, focused)?.focus();
}

/** What tells a control from others, also after it was drawn anew. */
export function nameOf(control) {
  const row = control.closest("[data-key], [data-run]")?.dataset;
  return [row?.key ?? row?.run, control.getAttribute("aria-label") ?? control.classList[0]].join();
}

export function namesake(within, name) {
  return [...within.querySelectorAll("a, button, input")].find((control) => nameOf(control) === name);
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button.quiet.square", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
}

/** Only a web address becomes a link. */
export function outLink(href, ...children) {
  return /^https?:\/\//i.test(href ?? "") && h("a", { href, target: "_blank", rel: "noopener noreferrer" }, children);
}

export function meter(share) {
  return h("span.meter", { "--share": Math.max(0, Math.min(1, share)), "aria-hidden": true });
}

export function callout(kind, ...children) {
  return h(`div.callout.${kind}`, { role: kind === "bad" && "alert" }, icon("alert"), h("div", {}, children));
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function someOf(names) {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${counted(names.length - 5, "other")}` : "");
}

/** Rounded as the server's own texts are, so that one figure never shows in two ways. */
export function whole(figure) {
  return figure.toLocaleString("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
}

export function toast(message, kind = "plain") {
  const note = h(`div.toast.${kind}`, { onclick: () => note.remove() }, message);
  fill(document.getElementById("toasts"), note);
  setTimeout(() => note.remove(), kind === "bad" ? 12000 : 3000);
}

/** For a button's work: a failure is shown, not thrown. */
export function attempt(work) {
  return (...given) => work(...given).catch((error) => toast(error.message, "bad"));
}

/** A button that opens a small panel, which Escape or a click elsewhere closes. */
export function dropdown(label, ...content) {
  return h("details.dropdown", {}, h("summary.button.quiet", {}, label, icon("down")), h("div.panel", {}, content));
}

/** Shows a modal box, whose `content` is given a function that closes it. */
export function modal(title, content) {
  const box = h("dialog.modal", { "aria-label": title, onclose: () => box.remove() });
  document.body.append(
    fill(
      box,
      h("h2", {}, title),
      content(() => box.close()),
    ),
  );
  box.showModal();
  return box;
}

export function confirm(title, text, action, work) {
  modal(title, (close) => {
    const onclick = attempt(async () => {
      close();
      await work();
    });
    const buttons = [h("button", { onclick: close }, "Keep it"), h("button.danger", { onclick }, action)];
    return [h("p", {}, text), h("div.buttons", {}, buttons)];
  });
}

/** Asks for one line of text, and stays open with the cause if `work` fails on it. */
export function askFor({ title, label, example, hint, action }, work) {
  modal(title, (close) => {
    const field = h("input", { required: true, placeholder: example, dir: "auto", autocomplete: "off" });
    const problem = h("div");
    const submit = h("button.primary", {}, action);
    const onsubmit = async (event) => {
      event.preventDefault();
      submit.disabled = true;
      try {
        await work(field.value.trim());
        close();
      } catch (error) {
        fill(problem, callout("bad", error.message));
        submit.disabled = false;
      }
    };
    return h(
      "form",
      { onsubmit },
      h("label.field", {}, h("span", {}, label), field),
      hint && h("p.hint", {}, hint),
      problem,
      h("div.buttons", {}, h("button", { type: "button", onclick: close }, "Cancel"), submit),
    );
  });
}

function closeDropdowns(event) {
  for (const open of document.querySelectorAll(".dropdown[open]")) open.open = open.contains(event.target);
}

document.addEventListener("click", closeDropdowns);
document.addEventListener("keyup", closeDropdowns);
document.addEventListener("keydown", (event) => {
  const open = event.key === "Escape" && document.querySelector(".dropdown[open]");
  if (!open) return;
  event.preventDefault();
  open.open = false;
  open.firstChild.focus();
});
