"use strict";
const ROWS_PER_PAGE = 15;
const LINKS_UNFOLDED = 3;
const MOST_ROWS_PRINTED = 10000, MOST_LINKS_PRINTED = 10000;  // in one table
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const site = document.body.dataset.site;
// A cell holds a number, or the index of a string, or a list of those. The string at 0 is empty.
// `leftOut` has the rows of all URLs for each reason.
const { strings, tables, leftOut } = JSON.parse(document.getElementById("data").textContent);
const count = number => number.toLocaleString("en");
let isPrinting = false, linksLeftToPrint = 0;

// Text from the site only ever reaches the page as text nodes.
function element(tag, children, properties) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

const isolated = text => RIGHT_TO_LEFT.test(text) ? element("bdi", [text]) : text;

// Rows are drawn here, so this and `words` do what `segments` and `words` do in display.py.
function path(text) {
  if (!RIGHT_TO_LEFT.test(text)) return [text];
  return text.split(/((?:[/?&=]|%[0-9A-F]{2})+)/).map(isolated);
}

function link(index) {
  const address = strings[index];
  const [, origin, rest] = address.match(/^(https?:\/\/[^/]*)?(.*)/is);
  if (!origin && !rest.startsWith("/")) return element("span", path(address), { className: "url" });  // from a sitemap
  const href = (origin ?? site) + rest.replace(/[^\w.~!$&'()*+,;=:@/?%-]/gu, encodeURIComponent);
  return element("a", path(address), { className: "url", href, rel: "noreferrer" });
}

function links(indexes, total) {
  const shown = indexes.slice(0, LINKS_UNFOLDED).map(link);
  if (total <= LINKS_UNFOLDED) return shown;
  const open = (linksLeftToPrint -= indexes.length) >= 0;
  const more = element("details", [element("summary", [`${count(total - LINKS_UNFOLDED)} more`])], { open });
  const unfold = () => {
    more.append(...indexes.slice(LINKS_UNFOLDED).map(link));
    if (total > indexes.length) more.append(`and ${count(total - indexes.length)} more: probably a link in the template`);
  };
  if (open) unfold();
  else more.addEventListener("click", unfold, { once: true });
  return [...shown, more];
}

function words(text) {
  return text.split(/(https?:\/\/\S+|(?<=\s)\/\S+)/).flatMap((part, at) => at % 2 ? path(part) : [part]);
}

// `before` is the cell to the left: for the pages that hold a link, their number.
function content(kind, value, before) {
  if (kind === "number") return value === null ? [] : [count(value)];
  if (kind === "urls") return links(value, value.length);
  if (kind === "holders") return links(value, before);
  if (!value) return [];
  if (kind === "url") return [link(value)];
  if (kind === "pattern") return path(strings[value]);
  return kind === "text" ? [isolated(strings[value])] : words(strings[value]);
}

// Searching ignores case, accents, width and escapes.
function folded(text) {
  if (text.includes("%")) text = text.replace(/(%[0-9a-f]{2})+/gi, run => { try { return decodeURIComponent(run); } catch { return run; } });
  return (/[^ -~]/.test(text) ? text.normalize("NFKD").replace(/[\u0300-\u036f\u064b-\u065f\p{Cf}]/gu, "") : text).toLowerCase();
}

const bareHost = origin => origin.replace(/^https?:\/\//i, "").replace(/^www\./i, "").toLowerCase();
const hosts = [site, document.querySelector("h1").textContent].map(bareHost);
let foldedStrings;

function onSite(query) {
  const [host] = query.match(/^(https?:\/\/)?[^/?#\s]*/i);
  if (hosts.includes(bareHost(host))) query = query.slice(host.length).replace(/^\/?/, "/");
  return /^[/#]/.test(query) ? query.replace(/#.*/, "") || "/" : query;
}

// A pasted URL, less the parameters that no URL here has on that path: the crawl drops those of tracking and sessions.
function withoutStrangeParameters(query) {
  const [, start, pairs = ""] = query.replace(/#.*/, "").match(/^([^?;]*)[^?]*(?:\?(.*))?/s);
  const prefix = `${folded(onSite(start))}?`, nameOf = pair => folded(pair.split("=")[0]);
  const known = new Set(foldedStrings.filter(text => text.startsWith(prefix)).flatMap(text => text.slice(prefix.length).split("&").map(nameOf)));
  const kept = pairs.split("&").filter(pair => known.has(nameOf(pair))).join("&");
  return kept ? `${start}?${kept}` : start;
}

// The rows that have the phrase, else all its words. The URL itself comes first, then the shortest that begin with it or hold it.
function search(columns, all, query) {
  if (columns === tables.urls && Object.hasOwn(leftOut, query)) return leftOut[query];
  query = onSite(query);
  const wanted = folded(query), bare = text => text.replace(/^\/|\/$/g, "");
  if (!wanted) return all;
  foldedStrings ??= strings.map(folded);
  const searched = columns.filter(column => column.kind !== "number").map(column => column.cells);
  const having = part => {
    const has = foldedStrings.map(text => text.includes(part));
    return row => searched.some(cells => Array.isArray(cells[row]) ? cells[row].some(at => has[at]) : has[cells[row]]);
  };
  const urlOf = row => foldedStrings[columns[0].cells[row]], hasPhrase = having(wanted), exact = bare(wanted);
  let found = all.filter(row => hasPhrase(row) || bare(urlOf(row)) === exact);
  if (!found.length) found = wanted.split(/\s+/).reduce((rows, word) => rows.filter(having(word)), all);
  const ranked = found.map(row => {
    const url = urlOf(row), isInside = url.includes(wanted);
    const ranks = [strings[columns[0].cells[row]] === query, url === wanted, bare(url) === exact, url.startsWith(wanted), isInside, true];
    return { row, rank: ranks.indexOf(true), length: isInside ? url.length : 0 };
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.length - b.length).map(match => match.row);
}

function show(section, columns) {
  const [previous, next] = section.querySelectorAll("button"), input = section.querySelector("input");
  const all = columns[0].cells.map((_, row) => row);
  let matches = all, first = 0, sought = "";

  const rowAt = row => element("tr", columns.map(({ label, kind, cells }, at) => {
    const cell = element("td", content(kind, cells[row], columns[at - 1]?.cells[row]), { className: kind });
    cell.dataset.label = label;
    return cell;
  }));

  function draw() {
    const [start, most] = isPrinting ? [0, MOST_ROWS_PRINTED] : [first, ROWS_PER_PAGE];
    linksLeftToPrint = isPrinting ? MOST_LINKS_PRINTED : 0;
    const page = matches.slice(start, start + most);
    section.querySelector("tbody").replaceWith(element("tbody", page.map(rowAt)));
    let status = page.length ? `${count(start + 1)} to ${count(start + page.length)} of ${count(matches.length)}` : "No match";
    if (matches !== all && (isPrinting || sought !== input.value.trim())) status += ` for “${sought}”`;
    if (isPrinting && matches.length > most) status += ". The others are in the report on screen.";
    section.querySelector("[role=status]").textContent = status;
    previous.disabled = first === 0;
    next.disabled = first + ROWS_PER_PAGE >= matches.length;
    previous.hidden = next.hidden = matches.length <= ROWS_PER_PAGE;
  }

  input.hidden = false;
  input.addEventListener("input", () => {
    matches = search(columns, all, sought = input.value.trim());
    if (!matches.length) matches = search(columns, all, sought = withoutStrangeParameters(sought) || sought);
    first = 0;
    draw();
  });
  previous.addEventListener("click", () => { first -= ROWS_PER_PAGE; draw(); });
  next.addEventListener("click", () => { first += ROWS_PER_PAGE; draw(); });
  draw();
  return draw;
}

for (const anchor of document.querySelectorAll("[data-search]")) anchor.addEventListener("click", () => {
  Object.assign(document.querySelector("#urls input"), { value: anchor.dataset.search }).dispatchEvent(new Event("input"));
});
const drawings = Object.entries(tables).filter(([, columns]) => columns.length).map(([id, columns]) => show(document.getElementById(id), columns));

let foldedBranches = [];
function setPrinting(value) {
  if (value === isPrinting) return;
  isPrinting = value;
  if (isPrinting) foldedBranches = [...document.querySelectorAll(".tree details:not([open])")];
  for (const branch of foldedBranches) branch.open = isPrinting;
  for (const draw of drawings) draw();
}
const printMedia = matchMedia("print");
// While Chromium lays out the sheets, it also says for a moment that the medium is not print.
let isBeingPrinted = false;
addEventListener("beforeprint", () => setPrinting(isBeingPrinted = true));
addEventListener("afterprint", () => setPrinting(isBeingPrinted = false));
printMedia.addEventListener("change", () => setPrinting(isBeingPrinted || printMedia.matches));
setPrinting(printMedia.matches);
