const PAGES_SHOWN = 50;
const DRAW_MS = 200;
const CHARACTERS_SHOWN = 100_000;
const ANNOUNCE_MS = 10_000;
const STOPS = {
  finished: "The crawl ended: no links were left to follow.",
  max_pages: "The crawl stopped at the page limit.",
  max_depth: "The crawl stopped at the depth limit.",
  stopped: "You stopped the crawl. These are the pages so far.",
  time_limit: "The crawl stopped at this server's time limit.",
};

const $ = (id) => document.getElementById(id);
const form = $("form");
const number = (count) => count.toLocaleString("en");
const unit = (count) => (count === 1 ? "page" : "pages");
// Relative, so that the page also works under a proxy's path.
const local = (path) => `.${path}`;

let crawlId = null;
let sitemap = "";
let loginWasSent = false;

// Text from a site only ever becomes a text node.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function options() {
  const given = {};
  for (const field of form.elements) {
    if (!field.name || field.name === "token") continue;
    if (field.type === "checkbox") given[field.name] = field.checked;
    else if (field.value.trim()) given[field.name] = field.type === "number" ? field.valueAsNumber : field.value;
  }
  return given;
}

async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield lines.map((line) => JSON.parse(line));
  }
}

// However fast pages come, the list is drawn a few times a second and holds only the latest.
const progress = {
  begin() {
    Object.assign(this, { waiting: [], total: 0, timer: 0, announced: performance.now() });
    $("pages").replaceChildren();
    $("stop").textContent = "Stop";
    $("stop").ariaDisabled = "false";
    $("progress").hidden = false;
    $("found").focus(); // not Stop, which a second Enter would press
    $("status").textContent = "Crawling.";
    this.draw();
  },
  add(pages) {
    this.total = pages.at(-1)?.total ?? this.total;
    this.waiting = this.waiting.concat(pages).slice(-PAGES_SHOWN);
    this.timer ||= setTimeout(() => this.draw(), DRAW_MS);
  },
  draw() {
    this.timer = 0;
    const list = $("pages");
    for (const { title, loc } of this.waiting.splice(0)) {
      list.prepend(element("li", "", element("bdi", "", title || "(no title)"), element("span", "quiet", loc)));
    }
    while (list.children.length > PAGES_SHOWN) list.lastChild.remove();
    $("counter").textContent = number(this.total);
    $("unit").textContent = unit(this.total);
    if (performance.now() - this.announced > ANNOUNCE_MS) {
      this.announced = performance.now();
      $("status").textContent = `${number(this.total)} ${unit(this.total)} so far.`;
    }
  },
};

function fail(message, fieldName) {
  $("failure").textContent = message;
  $("failure").hidden = false;
  const field = fieldName && form.elements.namedItem(fieldName);
  if (field) {
    field.ariaInvalid = "true";
    $("options").open ||= $("options").contains(field);
  }
  (field || $("failure")).focus();
}

function showMore() {
  const shown = $("xml").textContent.length;
  const end = sitemap.indexOf("\n", shown + CHARACTERS_SHOWN) + 1 || sitemap.length;
  $("xml").append(element("div", "", sitemap.slice(shown, end)));
  $("more").hidden = end === sitemap.length;
}

async function showResult(end, rendered) {
  const response = await fetch(local(end.files[0]));
  if (!response.ok) return fail((await response.json()).error);
  sitemap = await response.text();
  $("xml").replaceChildren();
  showMore();
  const hasParts = end.files.length > 1;
  $("listed").replaceChildren(element("span", "figure", number(end.pages)), ` ${unit(end.pages)} listed`);
  $("why").textContent = STOPS[end.stop];
  $("download").textContent = hasParts ? `Download ${number(end.files.length)} files (zip)` : "Download";
  $("download").href = local(end.download);
  $("copy").textContent = hasParts ? "Copy the index" : "Copy XML";
  $("report").href = local(end.report);
  const offersRetry = end.built_by_javascript && !rendered;
  $("scripts").hidden = !offersRetry;
  const problems = end.problems.filter(({ code }) => !(offersRetry && code === "javascript"));
  $("warnings").replaceChildren(...problems.map(({ message }) => element("p", "note", message)));
  $("left-out").hidden = !end.left_out.length;
  const row = (out) => [number(out.count), out.meaning, out.example].map((text) => element("td", "", text));
  $("reasons").replaceChildren(...end.left_out.map((out) => element("tr", "", ...row(out))));
  $("what").textContent = hasParts ? "all the files in the zip" : "sitemap.xml";
  $("advice").hidden = !end.robots_line;
  $("robots-line").textContent = end.robots_line;
  $("progress").hidden = true;
  $("result").hidden = false;
  $("listed").focus();
}

async function crawl() {
  const given = options();
  const headers = { "Content-Type": "application/json" };
  if (form.elements.token) headers.Authorization = `Bearer ${form.elements.token.value}`;
  const response = await fetch(local("/api/crawl"), { method: "POST", headers, body: JSON.stringify(given) });
  if (!response.ok) {
    const refusal = await response.json().catch(() => ({ error: `The server answered HTTP ${response.status}.` }));
    return fail(response.status === 401 ? "That is not this server's token." : refusal.error, refusal.field);
  }
  crawlId = response.headers.get("X-Crawl-Id");
  $("result").hidden = true;
  $("options").open = false;
  loginWasSent = Boolean(given.auth);
  progress.begin();
  for await (const events of batches(response)) {
    progress.add(events.filter((event) => event.type === "page"));
    const last = events.at(-1);
    if (last?.type === "end") return showResult(last, Boolean(given.render));
    if (last?.type === "error") return fail(last.message);
  }
  throw new Error("The stream ended early.");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if ($("start").disabled) return;
  $("start").disabled = $("failure").hidden = true;
  for (const field of form.elements) field.ariaInvalid = null;
  try {
    await crawl();
  } catch (error) {
    console.error(error);
    fail("The connection to the sitemapbot server was lost. Check that it is still running, and try again.");
  } finally {
    crawlId = null;
    $("start").disabled = false;
    $("progress").hidden = true;
  }
});

// Options that are folded away still apply, so say how many there are.
function countOptions() {
  const isSet = (field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value.trim());
  const count = [...$("options").querySelectorAll("[name]")].filter(isSet).length;
  $("changed").textContent = count ? `(${count} set)` : "";
}

form.addEventListener("input", ({ target }) => {
  // One site's login must not go along to the next.
  if (target === $("url") && loginWasSent) form.elements.auth.value = "";
  if (target === $("url") || target === form.elements.auth) loginWasSent = false;
  countOptions();
});

// The browser cannot point at a bad value while its field is folded away.
$("options").addEventListener("invalid", () => ($("options").open = true), true);

addEventListener("beforeunload", (event) => crawlId && event.preventDefault());

$("stop").addEventListener("click", () => {
  $("stop").textContent = "Stopping…";
  $("stop").ariaDisabled = "true";
  fetch(local(`/api/crawls/${crawlId}/stop`), { method: "POST" });
});

$("retry").addEventListener("click", () => {
  form.elements.render.value = "auto";
  countOptions();
  form.requestSubmit();
});

$("show-more").addEventListener("click", () => {
  showMore();
  $("xml").lastChild.scrollIntoView({ block: "nearest" });
  if ($("more").hidden) $("xml").focus();
});

// Over plain http from another machine, a page has no navigator.clipboard.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  getSelection().selectAllChildren($("why"));
  const copied = document.execCommand("copy");
  getSelection().removeAllRanges();
  document.removeEventListener("copy", fill);
  return copied;
}

$("copy").addEventListener("click", async () => {
  const button = $("copy");
  const copied = await (navigator.clipboard?.writeText(sitemap) ?? Promise.reject()).then(
    () => true,
    () => copyByCommand(sitemap),
  );
  if (!copied) return fail("The browser did not allow copying. Download the file instead.");
  if (button.textContent === "Copied") return;
  const label = button.textContent;
  button.textContent = $("status").textContent = "Copied";
  setTimeout(() => button.textContent === "Copied" && (button.textContent = label), 2000);
});
