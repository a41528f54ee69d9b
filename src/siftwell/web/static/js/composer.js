// The box in which a question is written, with its sources and aspects.

import { post } from "./api.js";
import { callout, counted, dropdown, fill, h, icon, iconButton } from "./dom.js";
import { go, historyChanged } from "./route.js";

const MOST_ASPECTS = 20;
const TYPES = { document: "documents", paper: "papers", news: "news", code: "code", discussion: "discussions" };

export function labelOf(source) {
  return source.kind === "folder" ? source.name.split(/[\\/]/).filter(Boolean).slice(-2).join("/") : source.name;
}

/** Without `sources`, the last choice made on this server applies. */
export function composer(server, { placeholder, question = "", aspects = [], sources, follow, onAsked }) {
  const text = h(
    "textarea.question",
    { rows: 1, placeholder, "aria-label": placeholder, dir: "auto", enterkeyhint: "send" },
    question,
  );
  const submit = h("button.primary.square.send", { "aria-label": "Ask", title: "Ask (Enter)" }, icon("arrow"));
  const problem = h("div.problem");
  const picker = sourcePicker(server, sources);
  const editor = aspectEditor(aspects, () => ask());
  let sending = false;

  async function ask() {
    if (sending || !text.value.trim()) return text.focus();
    if (!picker.chosen().length) return fill(problem, callout("bad", "Choose at least one source."));
    sending = submit.disabled = true;
    try {
      const run = await post("/runs", {
        question: text.value,
        aspects: editor.aspects(),
        sources: picker.chosen(),
        follow,
      });
      onAsked?.();
      historyChanged();
      go(`/runs/${run.run_id}`);
    } catch (error) {
      fill(problem, callout("bad", error.message));
    } finally {
      sending = submit.disabled = false;
    }
  }

  function fit() {
    text.style.height = "auto";
    text.style.height = `${text.scrollHeight}px`;
    submit.classList.toggle("idle", !text.value.trim());
  }

  text.addEventListener("input", () => {
    fill(problem);
    fit();
  });
  text.addEventListener("keydown", (event) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    ask();
  });
  requestAnimationFrame(fit);
  const onfocusin = ({ currentTarget }) => currentTarget.classList.add("used");
  const onsubmit = (event) => {
    event.preventDefault();
    ask();
  };
  return h(
    "form.composer",
    { onsubmit, onfocusin },
    text,
    editor.element,
    problem,
    h("div.tools", {}, picker.element, editor.button, submit),
  );
}

/** The Enter that picks a word in a Korean or Chinese input method is not one. */
function isEnter(event) {
  return event.key === "Enter" && !event.isComposing && event.keyCode !== 229;
}

function sourcePicker(server, given) {
  const names = server.sources.map((source) => source.name);
  const memory = `sources:${JSON.stringify(names)}`;
  const first = given ?? JSON.parse(localStorage.getItem(memory)) ?? names;
  const label = h("span.label");
  const boxes = names.map((name) =>
    h("input", { type: "checkbox", value: name, checked: first.includes(name), onchange: changed }),
  );
  const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);

  function changed() {
    if (!given && chosen().length) localStorage.setItem(memory, JSON.stringify(chosen()));
    draw();
  }

  function draw() {
    const picked = server.sources.filter((source) => chosen().includes(source.name));
    const many = picked.length === names.length ? "All sources" : counted(picked.length, "source");
    const sign = icon(picked.some((source) => source.kind === "source") ? "globe" : "folder");
    fill(label, sign, h("span", {}, picked.length === 1 ? labelOf(picked[0]) : many));
  }

  function only(name) {
    for (const box of boxes) box.checked = !name || box.value === name;
    changed();
  }

  const row = (source, at) => {
    const about = source.types.map((type) => TYPES[type]).join(", ") || (source.public ? "web" : "your files");
    const name = labelOf(source);
    const alone = h(
      "button.quiet.only",
      { type: "button", "aria-label": `Only ${name}`, onclick: () => only(source.name) },
      "only",
    );
    return h(
      "div.choice",
      {},
      h("label", { title: source.name }, boxes[at], h("span", {}, name), h("small", {}, about)),
      names.length > 1 && alone,
    );
  };
  draw();
  const foot =
    names.length > 1
      ? h("button.quiet", { type: "button", onclick: () => only(null) }, "Choose all")
      : h("p.hint", {}, "Sources are chosen when the server is started.");
  return { chosen, element: dropdown(label, h("div.choices", {}, server.sources.map(row)), foot) };
}

function aspectEditor(given, ask) {
  const rows = h("ul");
  const adder = h("button.quiet", { type: "button", onclick: () => add("").focus() }, icon("plus"), "Add an aspect");
  const element = h(
    "div.aspects",
    {},
    h("p.hint", {}, "What must the answer cover? Leave this empty, and it is planned for you."),
    rows,
    adder,
  );
  const count = h("span.count");
  const button = h("button.quiet", { type: "button", onclick: toggle }, icon("list"), "Aspects", count);
  const aspects = () => [...rows.querySelectorAll("input")].map((field) => field.value.trim()).filter(Boolean);

  function add(value, after = rows.lastChild) {
    if (rows.children.length >= MOST_ASPECTS) return after.firstChild;
    const field = h("input", {
      value,
      "aria-label": "Aspect",
      placeholder: "An aspect, such as cost or risks",
      dir: "auto",
      oninput: draw,
    });
    const remove = () => {
      ((row.previousSibling ?? row.nextSibling)?.firstChild ?? adder).focus();
      row.remove();
      draw();
    };
    const row = h("li", {}, field, iconButton("close", "Remove this aspect", remove));
    field.addEventListener("keydown", (event) => {
      if (isEnter(event)) field.value.trim() ? add("", row).focus() : ask();
      else if (event.key === "Backspace" && !field.value) remove();
      else return;
      event.preventDefault();
    });
    after ? after.after(row) : rows.append(row);
    draw();
    return field;
  }

  function toggle() {
    element.hidden = !element.hidden;
    if (!element.hidden) (rows.querySelector("input") ?? add("")).focus();
    draw();
  }

  function draw() {
    count.textContent = aspects().length || "";
    button.ariaExpanded = String(!element.hidden);
    adder.hidden = rows.children.length >= MOST_ASPECTS;
  }

  element.hidden = !given.length;
  for (const aspect of given) add(aspect);
  draw();
  return { element, button, aspects };
}
