// Runs before a page's own scripts. Tells how busy the page is, and writes it out as a reader sees it.
(() => {
  const LONGEST_TIMER_MS = 2500;
  const LONGEST_TIMER_CHAIN = 3; // past this it is a clock or a carousel
  const PLACEHOLDER = /^\s*(?:(?:loading|please wait).{0,30})?$/is;

  let changes = 0;
  const observer = new MutationObserver(() => changes++);
  const observe = (root) => observer.observe(root, { childList: true, characterData: true, subtree: true });
  observe(document);

  const shadows = new WeakMap();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadows.set(this, root);
    observe(root);
    return root;
  };
  const shadowOf = (node) => shadows.get(node) ?? node.shadowRoot;

  const timers = new Set();
  const { setTimeout, clearTimeout } = window;
  let chain = 0;
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== "function") return setTimeout(callback, delay);
    const link = chain + 1;
    const timer = setTimeout(() => {
      timers.delete(timer);
      chain = link;
      try {
        callback.apply(window, rest);
      } finally {
        chain = 0;
      }
    }, delay);
    if (link <= LONGEST_TIMER_CHAIN && !(delay > LONGEST_TIMER_MS)) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    clearTimeout(timer);
  };

  window.open = () => null;

  const flattened = (node, inert) => {
    const copy = inert.importNode(node, false);
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of assigned.length ? assigned : (shadowOf(node) ?? node).childNodes) {
      copy.appendChild(flattened(child, inert));
    }
    return copy;
  };

  Object.defineProperty(window, "__sitemapbot", {
    value: {
      state() {
        const main = document.querySelector("main") ?? document.body;
        const isBlank = PLACEHOLDER.test(main?.innerText ?? "") && ![...document.querySelectorAll("*")].some(shadowOf);
        return [changes, timers.size > 0 || isBlank || document.readyState !== "complete"];
      },
      html(limit) {
        let root = document.documentElement;
        if ([...document.querySelectorAll("*")].some(shadowOf)) {
          root = flattened(root, document.implementation.createHTMLDocument());
        }
        const html = `<!doctype html>${root?.outerHTML ?? ""}`;
        return html.length > limit ? null : html.toWellFormed();
      },
    },
  });
})();
