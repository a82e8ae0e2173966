// Sends a text or a document, and places the pieces of HTML that come back. The server has escaped the text in them.
const element = (id) => document.getElementById(id);
const GONE = "The server does not answer. See that claimlab serve is running, then press Check again.";
// The editor's verdicts, by claim. They last from one text to the next.
const corrections = new Map();
let unsaved = false;
let running = new AbortController();

class Refusal extends Error {}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unfinished + part.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function place({ rank, kind, mark, card }) {
  element(`mark-${rank}`).outerHTML = mark;
  const group = document.querySelector(`.group[data-kind="${kind}"]`);
  group.insertAdjacentHTML("beforeend", card);
  const added = group.lastElementChild;
  added.querySelector("select").value = corrections.get(added.dataset.claim) ?? "";
  document.querySelector(`[data-count="${kind}"]`).textContent = group.children.length;
}

async function check(address, type, body) {
  running.abort();
  const { signal } = (running = new AbortController());
  element("fault").textContent = "";
  element("progress").textContent = "Reading…";
  let [done, total] = [0, null];
  try {
    const response = await fetch(address, { method: "POST", headers: { "Content-Type": type }, body, signal });
    if (!response.ok) {
      const said = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
      throw new Refusal(said.error);
    }
    for await (const event of events(response)) {
      if (signal.aborted) return;
      if (event.error) throw new Refusal(event.error);
      if (event.results) {
        element("results").innerHTML = event.results;
        total = event.claims;
      } else {
        place(event);
        done += 1;
      }
      element("progress").textContent = `Checked ${done} of ${total} claims.`;
    }
    if (done !== total) throw new Error("The answer broke off.");
  } catch (error) {
    if (signal.aborted) return;
    element("progress").textContent = total === null ? "" : `Stopped after ${done} of ${total} claims.`;
    element("fault").textContent = error instanceof Refusal ? error.message : GONE;
  }
}

function checkDocument(file) {
  const kind = encodeURIComponent(file.name.split(".").pop().toLowerCase());
  check(`page/document?kind=${kind}`, "application/octet-stream", file);
}

function cell(text) {
  // An apostrophe keeps a spreadsheet from running text as a formula. claimlab takes it off again.
  const guarded = /^([=@]|[-+](?!\d+(\.\d+)?$))/.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check("page/text", "application/json", JSON.stringify({ text: element("text").value.toWellFormed() }));
});

element("file").addEventListener("change", ({ target }) => {
  if (target.files.length) checkDocument(target.files[0]);
  target.value = "";
});

addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  if (files.length === 1) checkDocument(files[0]);
  else element("fault").textContent = "Drop one document at a time.";
});

element("results").addEventListener("change", ({ target }) => {
  if (target.tagName !== "SELECT") return;
  const { claim } = target.closest(".claim").dataset;
  if (target.value) corrections.set(claim, target.value);
  else corrections.delete(claim);
  unsaved = corrections.size > 0;
  element("corrected").textContent = corrections.size;
  element("download").disabled = !corrections.size;
});

element("results").addEventListener("click", ({ target }) => {
  const link = target.closest(".text a");
  document.querySelector(`${link?.hash ?? "none"} > details`)?.setAttribute("open", "");
});

element("download").addEventListener("click", () => {
  const rows = [["claim", "label", "picked_by"], ...[...corrections].map((row) => [...row, "editor"])];
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join(",")}\n`)], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
  unsaved = false;
});

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
