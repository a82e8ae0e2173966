// Talks to the server. Whatever goes wrong becomes a Fault, in words for an editor.
import { settings } from "./elements.js";

export class Fault extends Error {}

const GONE = "The server does not answer. See that claimlab serve is running, then try again.";
export const causeOf = (error) => (error instanceof Fault ? error.message : GONE);

function faultOf({ error, field }) {
  const cause = field ? error.slice(field.length + 2) : error;
  return new Fault(cause[0].toUpperCase() + cause.slice(1));
}

// The server stops listening to a body past its limit, which a browser reports as a lost connection.
function refusePast(limit, { size }, subject) {
  if (size > limit) throw new Fault(`${subject} past the limit of ${limit / 1e6} MB. Send it in parts.`);
}

async function post(address, type, body, signal) {
  const response = await fetch(address, { method: "POST", headers: { "Content-Type": type }, body, signal });
  if (response.ok) return response;
  throw faultOf(await response.json().catch(() => ({ error: `The server answered ${response.status}.` })));
}

// Its name, blocks and remarks.
export async function readDocument(file, signal) {
  refusePast(settings.document_bytes, file, "It is");
  const content = await file.arrayBuffer().catch(() => {
    throw new Fault("It cannot be opened. If it is a folder, drop the documents that are in it.");
  });
  const address = `page/document?name=${encodeURIComponent(file.name.toWellFormed())}`;
  return (await post(address, "application/octet-stream", content, signal)).json();
}

// The results with no verdicts, and then each verdict.
export async function* checkEvents(request, signal) {
  const body = new Blob([JSON.stringify(request)]);
  refusePast(settings.json_bytes, body, "With its sources it is");
  const response = await post("page/check", "application/json", body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unfinished + part.value).split("\n");
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      signal.throwIfAborted();
      if (event.error) throw faultOf(event);
      if (event.done) return;
      yield event;
    }
  }
  throw new Fault(GONE);
}
