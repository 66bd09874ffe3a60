// However fast pages come, the list is drawn a few times a second and holds only the latest.

import { $, element, inOrder, number, unit } from "./dom.js";

export const PAGES_SHOWN = 50;
const DRAW_MS = 200;
const ANNOUNCE_MS = 10_000;

export function showStopping(isStopping) {
  $("stop").textContent = isStopping ? "Stopping…" : "Stop";
  $("stop").ariaDisabled = String(isStopping);
}

export const progress = {
  begin() {
    Object.assign(this, { waiting: [], total: 0, timer: 0, announced: performance.now() });
    $("pages").replaceChildren();
    showStopping(false);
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
    for (const { title, readable_url: url } of this.waiting.splice(0)) {
      list.prepend(element("li", "", element("bdi", "", title || "(no title)"), element("span", "quiet", inOrder(url))));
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
