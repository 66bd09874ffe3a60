// One crawl at a time: begins it, follows it through lost connections, and finds it again after a reload.

import { $, allTabs, element, number, tell, thisTab, unit } from "./dom.js";
import * as fields from "./form.js";
import { offerLookup } from "./lookup.js";
import { PAGES_SHOWN, progress, showStopping } from "./progress.js";
import { EXPIRED, showResult } from "./result.js";
import { Refusal, UNREACHABLE, batches, json, text } from "./server.js";

const RECONNECT_MS = 2000;
const CRAWLS_RECALLED = 20; // as many as the server keeps
const SCHEME = /^\s*(?:https?:\/\/)?/i;

// The one that is shown: its id, and the form's values for it.
let crawl = null;

const pause = () => new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
const placeOf = (address) => fields.withoutLogin(address).replace(SCHEME, "").replace(/\/?\s*$/, "");
const pathOf = ({ id }) => `/api/crawls/${id}`;

function recall(stored) {
  try {
    return JSON.parse(stored);
  } catch {
    return null;
  }
}

async function begin() {
  const headers = { "Content-Type": "application/json" };
  if (fields.token()) headers.Authorization = `Bearer ${fields.token()}`;
  const values = fields.snapshot();
  try {
    const { id } = await json("/api/crawls", { method: "POST", headers, body: JSON.stringify(fields.options()) });
    if (fields.token()) thisTab.token = fields.token();
    fields.noteOptionsSent();
    $("options").open = false;
    allTabs.crawls = JSON.stringify([{ id, values }, ...(recall(allTabs.crawls) ?? [])].slice(0, CRAWLS_RECALLED));
    return { id, values };
  } catch (error) {
    const refused = (error.notes ?? []).map(({ message, fixes }) => ({ option: fixes[0]?.option, message }));
    const faults = error.status === 401 ? [{ option: "token", message: fields.WRONG_TOKEN }] : refused;
    const message = error instanceof Refusal ? error.message : UNREACHABLE;
    if (!fields.showRefusal(faults)) tell($("failure"), { message });
    return null;
  }
}

// Some values turn out bad only at the site, such as a login. If no click would mend it, the field is shown.
function showError({ notes }) {
  const [{ message, fixes }] = notes;
  const given = fixes.find(({ option }) => option in fields.options());
  if (given && fixes.every(({ value }) => value === null)) fields.showFaults([{ option: given.option, message }]);
  else tell($("failure"), ...notes);
}

// Returns once the crawl's ending is shown, and throws if the connection ends first.
async function listen() {
  const { events, total } = await json(pathOf(crawl));
  $("offline").hidden = true;
  for await (const batch of batches(`${events}?after=${Math.max(progress.total, total - PAGES_SHOWN)}`)) {
    progress.add(batch.filter((event) => event.type === "page"));
    const last = batch.at(-1);
    if (last?.type === "end") {
      offerLookup(pathOf(crawl));
      return showResult(last, crawl.values.sitemap_url);
    }
    if (last?.type === "error") return showError(last);
  }
  throw new Error("The stream ended early.");
}

async function follow() {
  thisTab.crawl = JSON.stringify(crawl);
  progress.begin();
  for (;;) {
    try {
      return await listen();
    } catch (error) {
      if (error.status === 404 && error.notes.length) break; // not a proxy's own
      console.warn(error);
      $("offline").hidden = false;
      await pause();
    }
  }
  delete thisTab.crawl;
  tell($("failure"), EXPIRED);
}

// Whatever was shown of another crawl goes first.
async function show(find) {
  if ($("start").disabled) return;
  $("start").disabled = $("share").disabled = true;
  for (const id of ["result", "failure", "withheld", "earlier", "offline"]) $(id).hidden = true;
  delete thisTab.crawl;
  try {
    crawl = await find();
    if (crawl) await follow();
  } finally {
    $("start").disabled = $("share").disabled = false;
    $("progress").hidden = true;
  }
  offerEarlier();
}

function showAgain(earlier) {
  fields.fill(earlier.values);
  show(() => earlier);
}

// For each address, this browser's last crawl that runs or has a sitemap, unless that is the one shown.
async function offerEarlier() {
  const shown = crawl;
  const known = recall(allTabs.crawls) ?? [];
  const states = await Promise.all(known.map((each) => json(pathOf(each)).catch(() => null)));
  if (crawl !== shown || $("start").disabled) return;
  const useful = states.filter((state) => state?.running || state?.pages);
  const latest = useful.filter((state) => state === useful.find(({ url }) => url === state.url) && state.id !== shown?.id);
  const offer = ({ id, url, running, pages }) => {
    const button = element("button", "", "Show it");
    button.addEventListener("click", () => showAgain(known.find((each) => each.id === id)));
    const size = running ? "is still running" : `listed ${number(pages)} ${unit(pages)}`;
    return element("p", "", element("span", "", "Your crawl of ", element("bdi", "", url), ` ${size}.`), button);
  };
  $("earlier").replaceChildren(...latest.map(offer));
  $("earlier").hidden = !latest.length;
}

async function stop() {
  const meant = crawl;
  showStopping(true);
  while (crawl === meant && !$("progress").hidden) {
    try {
      return await text(`${pathOf(meant)}/stop`, { method: "POST" });
    } catch {
      await pause();
    }
  }
}

function crawlAgain(fix) {
  const typed = $("url").value;
  fields.returnTo(crawl.values);
  if (fix.option && fix.option !== "url") fields.apply(fix);
  // An address is stored without its login, and a fix may change its scheme.
  const address = fix.option === "url" ? fix.value : crawl.values.url;
  $("url").value = placeOf(typed) === placeOf(address) ? typed.replace(SCHEME, address.match(SCHEME)[0]) : address;
  fields.form.requestSubmit();
}

fields.form.addEventListener("submit", (event) => {
  event.preventDefault();
  show(() => (fields.isFitToSend() ? begin() : null));
});

document.addEventListener("fix", ({ detail: fix }) => {
  if (fix.option && fix.value === null) fields.goTo(fix.option);
  else crawlAgain(fix);
});

$("share").addEventListener("click", () => {
  fields.share(crawl.values.url);
  crawlAgain({});
});

$("stop").addEventListener("click", stop);

const reloaded = recall(thisTab.crawl);
if (reloaded) showAgain(reloaded);
else offerEarlier();
