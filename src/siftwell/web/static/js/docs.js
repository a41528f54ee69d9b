// The API reference, drawn from the server's own OpenAPI spec.

import { h } from "./dom.js";

const EXAMPLES = { run: "last", source_id: 1, name: "Handbooks" };

const spec = await (await fetch("/openapi.json")).json();
const { schemas } = spec.components;
const nameOf = (reference) => reference.split("/").pop();
const jsonOf = (part) => part?.content?.["application/json"]?.schema;
const prose = (text = "") => text.split("`").map((piece, at) => (at % 2 ? h("code", {}, piece) : piece));
const between = (items, joint) => items.flatMap((item, at) => (at ? [joint, item] : [item]));

function typeOf(schema) {
  if (schema.$ref) return h("a", { href: `#${nameOf(schema.$ref)}` }, nameOf(schema.$ref));
  if (schema.anyOf) return between(schema.anyOf.map(typeOf), " | ");
  if (schema.prefixItems) return ["[", between(schema.prefixItems.map(typeOf), ", "), "]"];
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.items) return ["[", typeOf(schema.items), "]"];
  if (typeof schema.additionalProperties === "object") return ["{name: ", typeOf(schema.additionalProperties), "}"];
  return schema.format ?? schema.type ?? "any";
}

function table(fields) {
  const row = ({ name, schema, required, description }) =>
    h(
      "div.field",
      {},
      h("div", {}, h("code", {}, name), required && h("small", {}, "required")),
      h("div", {}, h("span.type", {}, typeOf(schema)), description && h("p", {}, prose(description))),
    );
  return fields.map(row);
}

function fieldsOf({ properties = {}, required = [] }, marked) {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    schema,
    required: marked && required.includes(name),
    description: schema.description,
  }));
}

function operation(path, method, { summary, description, parameters = [], requestBody, responses }) {
  const body = jsonOf(requestBody) && schemas[nameOf(jsonOf(requestBody).$ref)];
  const [status, reply] = Object.entries(responses)[0];
  const sample = (name) => [name, body.properties[name].examples?.[0] ?? name.toUpperCase()];
  const example = Object.fromEntries(body?.required?.map(sample) ?? []);
  const data = body ? ` \\\n  --json '${JSON.stringify(example)}'` : requestBody ? " --data-binary @FILE" : "";
  const verb = method === "get" || (method === "post" && data) ? "" : `-X ${method.toUpperCase()} `;
  const query = parameters
    .filter((one) => one.in === "query" && one.required)
    .map(({ name }) => `${name}=${name.toUpperCase()}`);
  const address =
    location.origin +
    path.replace(/{(\w+)}/g, (_, name) => EXAMPLES[name]) +
    (query.length ? `?${query.join("&")}` : "");
  return h(
    "details.operation",
    {},
    h(
      "summary",
      {},
      h(`span.method.${method}`, {}, method.toUpperCase()),
      h("code", {}, path),
      h("span.muted", {}, summary),
    ),
    description && h("p", {}, prose(description)),
    table([...parameters.filter((one) => one.in !== "path"), ...(body ? fieldsOf(body, true) : [])]),
    h("p", {}, `Answers ${status}`, jsonOf(reply) && [" with ", h("span.type", {}, typeOf(jsonOf(reply)))], "."),
    h("pre", { tabindex: 0 }, `curl ${verb}${address} \\\n  -H "Authorization: Bearer $TOKEN"${data}`),
  );
}

const operations = Object.entries(spec.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, one]) => [path, method, one]),
);
const groups = [...Map.groupBy(operations, ([, , one]) => one.tags[0])];
const shapes = Object.entries(schemas).map(([name, schema]) =>
  h(
    "details.operation",
    {},
    h("summary", {}, h("code", {}, name)),
    h("div", { id: name }, table(fieldsOf(schema, false))),
  ),
);
document.getElementById("main").append(
  ...groups.map(([name, members]) =>
    h(
      "section",
      {},
      h("h2", {}, name),
      members.map((member) => operation(...member)),
    ),
  ),
  h("section", {}, h("h2", {}, "Shapes"), shapes),
);
