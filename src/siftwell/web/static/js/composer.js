// The box in which a question is written, with its sources and aspects.

import { post } from "./api.js";
import { callout, fill, h, icon, iconButton } from "./dom.js";
import { sourcePicker } from "./picker.js";
import { go, historyChanged } from "./route.js";
import { forThePage } from "./server.js";

const MOST_ASPECTS = 20;
const MODES = {
  briefing: { word: "Briefing", sign: "book", title: "An overview of the whole subject, in place of a short answer" },
  each: { word: "Table", sign: "table", title: "Ask every document, and give a row for each" },
};

/** Starts a run, and returns its id. */
export async function ask(request) {
  const { run_id: runId } = await post("/runs", request);
  historyChanged();
  return runId;
}

/**
 * The user picks the sources, beginning with `given` or their last choice, unless `sources` returns them and `scope`
 * shows them. All that is entered is kept under the name `draft` until it is asked. `hindrance` may say why not yet.
 */
export function composer(options) {
  const { placeholder, draft, sources, scope, follow, hindrance } = options;
  const key = draft && `entered:${draft}`;
  const { question, aspects = [], mode, given } = { ...options, ...JSON.parse(sessionStorage.getItem(key)) };
  const { onAsked = (runId) => go(`/runs/${runId}`) } = options;
  const text = h(
    "textarea.question",
    { rows: 1, placeholder, "aria-label": placeholder, dir: "auto", enterkeyhint: "send" },
    question,
  );
  const submit = h("button.primary.square.send", { "aria-label": "Ask", title: "Ask (Enter)" }, icon("arrow"));
  const problem = h("div.problem");
  const picker = sources ? { chosen: sources, element: scope } : sourcePicker(given);
  const editor = aspectEditor(aspects, send);
  let chosenMode = mode in MODES ? mode : undefined;
  let isAsked = false;
  const choose = (name) => {
    chosenMode = chosenMode === name ? undefined : name;
    modes.forEach((button) => button.setAttribute("aria-pressed", button.value === chosenMode));
  };
  const modes = Object.entries(MODES).map(([value, { word, sign, title }]) =>
    h(
      "button.quiet",
      { type: "button", value, title, "aria-pressed": value === chosenMode, onclick: () => choose(value) },
      icon(sign),
      h("span.word", {}, word),
    ),
  );

  async function send() {
    if (submit.disabled || !text.value.trim()) return text.focus();
    const refusal = hindrance?.() || (!picker.chosen().length && "Choose at least one source.");
    if (refusal) return fill(problem, callout("note", refusal));
    submit.disabled = true;
    try {
      const runId = await ask({
        question: text.value,
        aspects: editor.aspects(),
        sources: picker.chosen(),
        follow: follow?.(),
        mode: chosenMode,
      });
      isAsked = true;
      sessionStorage.removeItem(key);
      await onAsked(runId);
    } catch (error) {
      fill(problem, callout("bad", forThePage(error.message)));
    } finally {
      submit.disabled = false;
    }
  }

  function fit() {
    text.style.height = "auto";
    if (text.scrollHeight) text.style.height = `${text.scrollHeight}px`;
    submit.classList.toggle("idle", !text.value.trim());
  }

  function keep({ type, target }) {
    if (type === "input" || target.closest(".dropdown")) fill(problem);
    if (!key || isAsked) return;
    const entered = { question: text.value, aspects: editor.aspects(), mode: chosenMode ?? null };
    sessionStorage.setItem(key, JSON.stringify(options.given ? { ...entered, given: picker.chosen() } : entered));
  }

  text.addEventListener("input", fit);
  text.addEventListener("keydown", (event) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    send();
  });
  requestAnimationFrame(fit);
  const onfocusin = ({ currentTarget }) => currentTarget.classList.add("used");
  const onsubmit = (event) => {
    event.preventDefault();
    send();
  };
  return h(
    "form.composer",
    { onsubmit, onfocusin, oninput: keep, onchange: keep, onclick: keep },
    text,
    editor.element,
    problem,
    h("div.tools", {}, picker.element, editor.button, modes, submit),
  );
}

/** The Enter that picks a word in a Korean or Chinese input method is not one. */
function isEnter(event) {
  return event.key === "Enter" && !event.isComposing && event.keyCode !== 229;
}

function aspectEditor(given, send) {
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
  const button = h(
    "button.quiet",
    { type: "button", onclick: toggle },
    icon("list"),
    h("span.word", {}, "Aspects"),
    count,
  );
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
      if (isEnter(event)) field.value.trim() ? add("", row).focus() : send();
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
    button.setAttribute("aria-expanded", !element.hidden);
    adder.hidden = rows.children.length >= MOST_ASPECTS;
  }

  element.hidden = !given.length;
  for (const aspect of given) add(aspect);
  draw();
  return { element, button, aspects };
}
