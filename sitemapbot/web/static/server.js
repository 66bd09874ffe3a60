// Requests to the server. None waits for ever.

const SILENCE_MS = 15_000; // three heartbeats

// Relative, so that the page also works under a proxy's path.
export const local = (path) => `.${path}`;

export const UNREACHABLE = "The sitemapbot server cannot be reached. Check that it is running, and try again.";

export class Refusal extends Error {
  constructor(status, body) {
    super(body?.error ?? `The server answered HTTP ${status}.`);
    Object.assign(this, { status, notes: body?.notes ?? [] });
  }
}

// The answer's text, as it comes.
async function* pieces(path, request = {}, patience = SILENCE_MS) {
  const giveUp = new AbortController();
  let timer;
  const waitAgain = () => {
    clearTimeout(timer);
    timer = setTimeout(() => giveUp.abort(), patience);
  };
  try {
    waitAgain();
    const response = await fetch(local(path), { ...request, signal: giveUp.signal });
    if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => null));
    const isPacked = response.headers.get("Content-Type") === "application/gzip";
    const body = isPacked && request.method !== "HEAD" ? response.body.pipeThrough(new DecompressionStream("gzip")) : response.body;
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader?.read(); read && !read.done; read = await reader.read()) {
      waitAgain();
      yield read.value;
    }
  } finally {
    clearTimeout(timer);
  }
}

export async function text(...request) {
  let whole = "";
  for await (const piece of pieces(...request)) whole += piece;
  return whole;
}

export const json = async (...request) => JSON.parse(await text(...request));

// A heartbeat gives an empty batch.
export async function* batches(path) {
  let rest = "";
  for await (const piece of pieces(path)) {
    const lines = (rest + piece).split("\n");
    rest = lines.pop();
    yield lines.map((line) => JSON.parse(line));
  }
}
