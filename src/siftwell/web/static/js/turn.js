// One question of a conversation: live while it goes, and then its report.

import { actions, editAspects } from "./actions.js";
import { answerPanel } from "./answer.js";
import { get, post, watch } from "./api.js";
import { coveragePanel } from "./coverage.js";
import { attempt, callout, counted, fill, h, someOf } from "./dom.js";
import { draftPanel } from "./draft.js";
import { livePanel } from "./live.js";
import { chooseModel } from "./model.js";
import { historyChanged, readdress } from "./route.js";
import { forThePage, server } from "./server.js";
import { leftOutCount, leftOutPanel, sourcesPanel } from "./sources.js";

export function isLive({ state }) {
  return state === "queued" || state === "running";
}

export function turn(start, { first, signal, onChange }) {
  const { run_id: runId, question } = start;
  const load = () => get(`/app/runs/${runId}`);
  const title = h(`${first ? "h1" : "h2"}.asked`, { dir: "auto", tabindex: -1, "data-long": question.length > 140 });
  const body = h("div");

  function draw(view) {
    const hadFocus = body.contains(document.activeElement);
    onChange(view);
    const heading = first && h("h2.unseen", {}, isLive(view) ? "Progress" : "Report"); // between its h1 and h3s
    fill(body, heading, isLive(view) ? progress(view) : report(view, resume));
    if (hadFocus) title.focus({ preventScroll: true });
  }

  const resume = attempt(async () => {
    await post(`/runs/${runId}/resume`);
    historyChanged();
    draw(await load());
  });

  function progress(view) {
    const live = livePanel(view);
    const written = draftPanel();
    const best = h("div.draft");
    let ended = false;
    const showBest = (now) =>
      now.has_answer && fill(best, h("h3.label", {}, "The best so far"), answerPanel(now, { draft: true }));
    const onEvent = attempt(async (event) => {
      live.take(event);
      if (event.type === "text_written") {
        best.hidden = written.take(event);
      } else if (event.type === "finished" || event.type === "failed") {
        ended = true;
        historyChanged();
        const now = await load();
        if (!signal.aborted) draw(now);
      } else if (event.type === "round_finished" && event.answer.length) {
        const now = await load();
        if (!ended) showBest(now);
      }
    });
    showBest(view);
    watch(runId, onEvent, signal);
    return [live.element, written.element, best];
  }

  const element = h("article.turn", { "data-run": runId }, fill(title, question), body);
  draw(start);
  return element;
}

function report(view, resume) {
  const edit = () => editAspects(view);
  const panels = [
    ["answer", "Answer", 0, () => [notice(view, resume), answerPanel(view, { edit })]],
    ["sources", "Sources", view.sources.length, () => sourcesPanel(view)],
    ["coverage", "Coverage", 0, () => coveragePanel(view, edit)],
    ["left-out", "Left out", leftOutCount(view), () => leftOutPanel(view)],
  ];
  return [h("div.meta", {}, summary(view), actions(view, edit)), tabs(view.run_id, panels)];
}

function headlineOf({ error, layout }) {
  return error ? { tone: "failed", label: "The run failed", detail: error } : layout.headline;
}

function notice(view, resume) {
  const { failures } = view;
  const isFailed = headlineOf(view).tone === "failed";
  const cause = ({ where, cause }) => h("p", {}, h("strong", {}, `${where}: `), forThePage(cause));
  const beside = !isFailed && view.has_answer && failures.length > 0 && "Something could not be searched or read.";
  const lost = view.lost.length > 0 && `Chosen, but no longer in the collection: ${someOf(view.lost)}.`;
  const text = [headlineOf(view).detail.replace(view.covered, "").trim(), lost, beside].filter(Boolean).join(" ");
  const again = failures.length > 0 || view.failed || !view.has_answer;
  const wantsModel = headlineOf(view).tone === "low" && !server.llm && !server.confined;
  const buttons = [
    view.resumable && h("button", { onclick: resume }, again ? "Try again" : "Go on searching"),
    view.failed && server.llm && !server.confined && h("button", { onclick: attempt(chooseModel) }, "Change the model"),
    wantsModel && h("button", { onclick: attempt(chooseModel) }, "Connect a model"),
  ].filter(Boolean);
  const said = h("div.said", {}, h("p", {}, forThePage(text)), failures.map(cause));
  return text && callout(isFailed ? "bad" : "note", said, buttons.length > 0 && h("div.buttons", {}, buttons));
}

function summary(view) {
  const { tone, label } = headlineOf(view);
  const last = view.rounds.at(-1);
  const cited = view.sources.filter((source) => source.cited).length;
  const facts = [
    view.imported && "Imported",
    view.within && `In ${view.within}`,
    view.covered.replace(/^It covers |\.$/g, ""),
    cited > 0 && `${counted(cited, "source")} cited`,
    last && `${counted(view.rounds.length, "round")}, ${last.seconds.toFixed(last.seconds < 10 ? 1 : 0)} s`,
  ];
  const when = new Date(view.created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return h(
    "p.summary",
    { role: "status" },
    h(`span.status.${tone}`, {}, label),
    facts.filter(Boolean).map((fact) => h("span", {}, fact)),
    h("time", { datetime: view.created }, when),
  );
}

function tabs(runId, panels) {
  const path = `/runs/${runId}`;
  const panel = h("div.tab-panel", { role: "tabpanel", id: `panel-${runId}` });
  const buttons = panels.map(([id, name, count], at) =>
    h(
      "button",
      { role: "tab", id: `tab-${id}-${runId}`, "aria-controls": panel.id, onclick: () => choose(at) },
      name,
      count > 0 && h("span.count", {}, count),
    ),
  );

  function draw(chosen) {
    buttons.forEach((button, at) => {
      button.setAttribute("aria-selected", at === chosen);
      button.tabIndex = at === chosen ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", buttons[chosen].id);
    fill(panel, panels[chosen][3]());
  }

  function choose(at) {
    readdress(at ? `${path}?tab=${panels[at][0]}` : path);
    draw(at);
    buttons[at].focus();
  }

  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) choose((buttons.indexOf(event.target) + step + buttons.length) % buttons.length);
  };
  const wanted = location.pathname === path && new URLSearchParams(location.search).get("tab");
  draw(
    Math.max(
      0,
      panels.findIndex(([id]) => id === wanted),
    ),
  );
  return [h("div.tabs", { role: "tablist", onkeydown }, buttons), panel];
}
