"use strict";
const ROWS_PER_PAGE = 15;
const LINKS_UNFOLDED = 3;
const URL_COLUMNS = new Set(["url", "linked_from", "chain", "canonical", "original", "related", "found_on", "samples"]);

// Text from the site only ever reaches the page as text nodes.
function element(tag, children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function link(address) {
  const anchor = element("a", [address]);
  anchor.href = address.startsWith("/") ? document.body.dataset.site + address : address;
  anchor.rel = "noreferrer";
  return anchor;
}

function cell(column, value) {
  if (column === "lastmod" && value) return element("td", [element("time", [value.slice(0, 10)])]);
  if (value === null || !URL_COLUMNS.has(column)) return element("td", [value?.toLocaleString("en") ?? ""]);
  const links = [value].flat().map(link);
  const folded = links.splice(LINKS_UNFOLDED);
  if (folded.length) links.push(element("details", [element("summary", [`${folded.length} more`]), ...folded]));
  return element("td", links);
}

function show(section, { columns, rows }) {
  const [previous, next] = section.querySelectorAll("button");
  let matches = rows, first = 0, searchable;

  function draw() {
    const page = matches.slice(first, first + ROWS_PER_PAGE);
    section.querySelector("tbody").replaceChildren(
      ...page.map(row => element("tr", row.map((value, at) => cell(columns[at], value)))));
    const [from, to, total] = [first + 1, first + page.length, matches.length].map(n => n.toLocaleString("en"));
    section.querySelector("[role=status]").textContent = page.length ? `${from} to ${to} of ${total}` : "No match";
    previous.disabled = first === 0;
    next.disabled = first + ROWS_PER_PAGE >= matches.length;
    previous.hidden = next.hidden = matches.length <= ROWS_PER_PAGE;
  }

  section.querySelector("thead").append(element("tr", columns.map(name => element("th", [name.replace("_", " ").replace("url", "URL")]))));
  section.querySelector("input").addEventListener("input", ({ target }) => {
    const words = target.value.replace(document.body.dataset.site, "").toLowerCase().split(/\s+/);
    searchable ??= rows.map(row => row.join(" ").toLowerCase());
    matches = rows.filter((_, at) => words.every(word => searchable[at].includes(word)));
    first = 0;
    draw();
  });
  previous.addEventListener("click", () => { first -= ROWS_PER_PAGE; draw(); });
  next.addEventListener("click", () => { first += ROWS_PER_PAGE; draw(); });
  draw();
}

for (const data of document.querySelectorAll("section > script")) show(data.parentElement, JSON.parse(data.textContent));
