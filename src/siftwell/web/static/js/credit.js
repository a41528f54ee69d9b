import { h, icon, outLink } from "./dom.js";

/** A retraction, and the credit that a licence asks for. */
export function credit({ work }) {
  const author = ({ name, url }, at) => [at > 0 && ", ", outLink(url, name) || name];
  const licence = [work?.venue, work?.license].filter(Boolean).join(", ");
  return [
    work?.retracted && h("p.retracted", {}, icon("alert"), "This work was retracted."),
    work?.license && h("p.hint", {}, work.authors.length > 0 && ["By ", work.authors.map(author), ". "], licence),
  ];
}
