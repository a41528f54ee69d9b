// One run's screen: live while it goes, and then its report.

import { actions, editAspects } from "./actions.js";
import { answerPanel } from "./answer.js";
import { get, post, watch } from "./api.js";
import { composer } from "./composer.js";
import { coveragePanel } from "./coverage.js";
import { attempt, callout, counted, fill, h, icon } from "./dom.js";
import { livePanel } from "./live.js";
import { go, historyChanged, inApp } from "./route.js";
import { leftOutPanel, sourcesPanel } from "./sources.js";

export async function showRun(main, runId, server, signal) {
  const load = () => get(`/app/runs/${runId}`);
  const first = await load();
  if (signal.aborted) return;
  runId = first.run_id;
  const { question } = first.outline;
  const body = h("div");
  const title = h("h1", { dir: "auto", tabindex: -1, "data-long": question.length > 140 }, question);
  const earlier =
    first.follows &&
    h("a.earlier", inApp(`/runs/${first.follows.run_id}`), icon("back"), h("span", {}, first.follows.question));
  document.title = `${question} · siftwell`;
  fill(main, h("article.run", {}, earlier, title, body));
  title.focus();
  scrollTo(0, 0);
  if (first.state !== "queued" && first.state !== "running") return void fill(body, report(first, server));

  const live = livePanel(first);
  const draft = h("div.draft");
  let ended = false;
  fill(body, live.element, draft);
  const onEvent = attempt(async (event) => {
    live.take(event);
    if (event.type === "finished" || event.type === "failed") {
      ended = true;
      historyChanged();
      const view = await load();
      if (!signal.aborted) fill(body, report(view, server));
      if (document.activeElement === document.body) title.focus({ preventScroll: true });
    } else if (event.type === "round_started" && event.number > 1) {
      const view = await load();
      if (!ended && view.outline.answer.length)
        fill(draft, h("h2.label", {}, "The best so far"), answerPanel(view, { draft: true }));
    }
  });
  watch(runId, onEvent, signal);
}

function report(view, server) {
  const resume = attempt(async () => {
    await post(`/runs/${view.run_id}/resume`);
    historyChanged();
    go(location.pathname);
  });
  const gaps =
    view.status === "partial" && view.missing_aspects.length ? ` Not found: ${view.missing_aspects.join("; ")}` : "";
  const notice = view.error ?? view.outline.notice + gaps;
  const offer =
    view.resumable && h("button", { onclick: resume }, view.outline.answer.length ? "Go on searching" : "Try again");
  const edit = () => editAspects(view, server);
  const warning =
    (notice || offer) &&
    callout(view.error ? "bad" : "note", h("p", {}, notice || `It stopped because ${view.stopped}.`), offer);
  const panels = [
    ["answer", "Answer", 0, () => [warning, answerPanel(view, { edit })]],
    ["sources", "Sources", view.sources.length, () => sourcesPanel(view)],
    ["coverage", "Coverage", 0, () => coveragePanel(view, edit)],
    ["left-out", "Left out", view.dropped.length + view.problems.length, () => leftOutPanel(view)],
  ];
  const followUp = view.searched
    ? composer(server, { placeholder: "Ask a follow-up", sources: view.searched, follow: view.run_id })
    : h(
        "p.hint",
        {},
        "This run searched a folder or source that this server was not started with, so it takes no follow-up.",
      );
  return [h("div.meta", {}, summary(view), actions(view, edit)), tabs(panels), h("div.follow-up", {}, followUp)];
}

function summary(view) {
  const last = view.rounds.at(-1);
  const status = { answered: "Answered", partial: "Partly answered", not_found: "Not found" }[view.status];
  const cited = view.sources.filter((source) => source.cited).length;
  const facts = [
    view.imported && "Imported",
    cited > 0 && `${counted(cited, "source")} cited`,
    last && `${counted(view.rounds.length, "round")}, ${last.seconds.toFixed(last.seconds < 10 ? 1 : 0)} s`,
    new Date(view.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  ];
  const badge = h(
    `span.status.${last ? view.status : "not_found"}`,
    {},
    view.error ? "Failed" : last ? status : "Stopped",
  );
  return h(
    "p.summary",
    { role: "status" },
    badge,
    facts.filter(Boolean).map((fact) => h("span", {}, fact)),
  );
}

function tabs(panels) {
  const panel = h("div.tab-panel", { role: "tabpanel", id: "panel" });
  const buttons = panels.map(([id, name, count], at) =>
    h(
      "button",
      { role: "tab", id: `tab-${id}`, "aria-controls": "panel", onclick: () => choose(at) },
      name,
      count > 0 && h("span.count", {}, count),
    ),
  );

  function draw(chosen) {
    buttons.forEach((button, at) => {
      button.ariaSelected = String(at === chosen);
      button.tabIndex = at === chosen ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", buttons[chosen].id);
    fill(panel, panels[chosen][3]());
  }

  function choose(at) {
    history.replaceState(history.state, "", at ? `?tab=${panels[at][0]}` : location.pathname);
    draw(at);
    buttons[at].focus();
  }

  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) choose((buttons.indexOf(event.target) + step + buttons.length) % buttons.length);
  };
  draw(
    Math.max(
      0,
      panels.findIndex(([id]) => id === new URLSearchParams(location.search).get("tab")),
    ),
  );
  return [h("div.tabs", { role: "tablist", onkeydown }, buttons), panel];
}
