// Choosing the language model: what there is, trying one, and who will see the passages.

import { get, post, send } from "./api.js";
import { callout, fill, h, icon, modal, toast } from "./dom.js";
import { forThePage, refreshServer } from "./server.js";
import { asOwner } from "./token.js";

const TITLE = "Language model";
const PROVIDERS = {
  "": { name: "None: answers are made of quotes" },
  ollama: { name: "Ollama", address: "http://localhost:11434" },
  openai: {
    name: "OpenAI, or a server like it (llama.cpp, LM Studio, vLLM)",
    company: "OpenAI",
    address: "https://api.openai.com",
  },
  anthropic: { name: "Anthropic", address: "https://api.anthropic.com" },
  gemini: { name: "Google Gemini", address: "https://generativelanguage.googleapis.com" },
  openrouter: {
    name: "OpenRouter",
    company: "OpenRouter, and the company that it passes each call to,",
    address: "https://openrouter.ai",
  },
  deepseek: { name: "DeepSeek", address: "https://api.deepseek.com" },
  azure: { name: "Microsoft Azure", address: "https://RESOURCE.openai.azure.com" },
  bedrock: { name: "Amazon Bedrock", address: "That of your AWS region" },
};

export function chooseModel() {
  return asOwner(TITLE, async () => {
    const chosen = await get("/model");
    modal(TITLE, (close) => form(chosen, close));
  });
}

function form(chosen, close) {
  const [, kind = "", model = ""] = chosen.llm?.match(/^(\w+):(.*)/) ?? [];
  const options = Object.entries(PROVIDERS).map(([value, { name }]) =>
    h("option", { value, selected: value === kind }, name),
  );
  const provider = h("select", { onchange: () => choose(provider.value) }, options);
  const address = h("input", { type: "url", value: chosen.llm_url ?? "", oninput: draw });
  const key = h("input", { type: "password", autocomplete: "off", oninput: draw });
  const keep = h("input", { type: "checkbox" });
  const keeping = h("label.hint", {}, keep, " Keep it in the settings file. Otherwise it lasts until siftwell stops.");
  const name = h("input", { value: model, list: "models", autocomplete: "off", oninput: draw });
  const offered = h("datalist", { id: "models" });
  const found = h("div.found", {}, h("p.hint", {}, "Looking for servers and keys"));
  const audience = h("p.hint.audience");
  const result = h("div.verdict", { role: "status" });
  const field = (label, ...parts) => h("label.field", {}, h("span", {}, label), parts);
  const button = (label, onclick) => h("button", { type: "button", onclick }, label);
  const details = h(
    "div",
    {},
    field("Address", address),
    field("Key", key),
    keeping,
    field("Model", h("span.inline", {}, name, button("List models", list))),
    offered,
    audience,
  );
  const tryButton = button("Try it", attemptModel);
  const server = () => ({ llm_url: address.value.trim() || null, llm_key: key.value.trim() || null });
  const choice = () =>
    provider.value ? { llm: `${provider.value}:${name.value.trim()}`, ...server() } : { llm: null };
  let edition = 0; // a reply to what has since been changed is not shown

  function choose(value, url) {
    [provider.value, address.value, name.value, key.value] = [value, url ?? "", "", ""];
    fill(offered);
    draw();
  }

  function draw() {
    const isSame = provider.value === kind && address.value === (chosen.llm_url ?? "");
    const usual = PROVIDERS[provider.value];
    const who = address.value.trim() || provider.value === "ollama" ? "That server" : (usual.company ?? usual.name);
    edition += 1;
    details.hidden = tryButton.hidden = !provider.value;
    keeping.hidden = !key.value;
    name.required = Boolean(provider.value);
    address.placeholder = usual.address ?? "";
    key.placeholder =
      chosen.has_key && isSame ? "A key is set. Leave this empty to keep it" : "If it wants one, and none was found";
    fill(audience, `${who} will see your questions and the passages that are read, those from your own files too.`);
    fill(result);
  }

  async function report(doing, work, show) {
    const mine = (edition += 1);
    fill(result, h("p", {}, h("span.spinner"), doing));
    try {
      const reply = await work();
      if (mine === edition) fill(result, show(reply));
    } catch (error) {
      if (mine === edition) fill(result, callout("bad", forThePage(error.message)));
    }
  }

  function list() {
    const pick = (value) => button(value, () => draw((name.value = value)));
    report(
      "Asking the server",
      () => post("/model/list", { provider: provider.value, ...server() }),
      ({ models }) => {
        fill(
          offered,
          models.map((value) => h("option", { value })),
        );
        return models.length
          ? h("div.buttons.offered", {}, models.map(pick))
          : h("p", {}, "This server lists no models. Type the name of one.");
      },
    );
  }

  function attemptModel() {
    if (!name.form.reportValidity()) return;
    report(
      "Waiting for the model",
      () => post("/model/try", choice()),
      (trial) => {
        fill(audience, trial.audience);
        return h("p.good", {}, icon("check"), trial.message);
      },
    );
  }

  async function save() {
    const json = { ...choice(), keep_key: keep.checked && Boolean(key.value) };
    const { llm } = await (await send("PUT", "/model", { json })).json();
    close();
    toast(llm ? `New questions use ${llm}, in the terminal too` : "New questions use no language model");
    await refreshServer();
  }

  function showFound(servers) {
    const pick = (server) => button(server.label, () => list(choose(server.provider, server.llm_url)));
    const none = "No model server runs here, and no key is set.";
    fill(found, h("p.hint", {}, servers.length ? "Found:" : none), h("div.buttons.offered", {}, servers.map(pick)));
  }

  const onsubmit = (event) => {
    event.preventDefault();
    report("Saving", save, () => null);
  };
  draw();
  post("/model/find").then(showFound, (error) => fill(found, callout("bad", forThePage(error.message))));
  return h(
    "form",
    { onsubmit },
    found,
    field("Provider", provider),
    details,
    result,
    h("div.buttons", {}, button("Cancel", close), tryButton, h("button.primary", {}, "Save")),
  );
}
