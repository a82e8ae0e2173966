// Keeps the archive in view: what is read, what is skipped and why, and when it last changed.
import { counted, dated, element, make, settings } from "./elements.js";

const SECONDS_BETWEEN_LOOKS = 2;
// The last answer of GET /archive, and when it was asked for.
export let archive = null;

const fetched = async (address) => (await fetch(address, { signal: AbortSignal.timeout(10_000) })).json();

function summary({ state, documents, sentences, skipped }) {
  if (state === "updating") return "Archive: being read…";
  if (state === "unreadable") return "Archive: cannot be read";
  // An index from an earlier release names no documents.
  const size = documents ? counted(documents, "document") : counted(sentences, "sentence");
  return `Archive: ${size}${skipped.length ? `, ${skipped.length} skipped` : ""}`;
}

function section(title, items) {
  if (!items.length) return [];
  const list = make("ul");
  for (const parts of items) list.append(make("li", { dir: "auto" }, ...parts));
  return [make("h3", {}, `${title} (${items.length.toLocaleString("en")})`), list];
}

async function drawList() {
  const { watched, changed, fault, names, skipped, remarks } = await fetched("archive?names=true");
  const withReason = ({ name, reason }) => [make("b", {}, name), `: ${reason}`];
  element("archive-content").replaceChildren(
    make("p", { className: "note" }, watched ? changed && `Last changed ${dated(changed)}.` : "It was saved with the model, and does not change."),
    make("p", {}, fault),
    ...section("Skipped", skipped.map(withReason)),
    ...section("Read in part", remarks.map(withReason)),
    ...section("Read", names.map((name) => [name])),
  );
}

async function look() {
  const [before, askedAt, opener] = [archive, Date.now(), element("archive-button")];
  try {
    archive = { ...(await fetched("archive")), askedAt };
    opener.textContent = summary(archive);
    opener.classList.toggle("troubled", archive.state === "unreadable" || archive.skipped.length > 0);
    if (element("archive").open && JSON.stringify({ ...before, askedAt }) !== JSON.stringify(archive)) await drawList();
  } catch {
    opener.textContent = "Archive: the server does not answer";
  }
  opener.hidden = false;
  document.dispatchEvent(new Event("archive-seen"));
  setTimeout(look, 1000 * SECONDS_BETWEEN_LOOKS);
}

element("archive-button").addEventListener("click", () => {
  element("archive").showModal();
  drawList().catch(() => element("archive-content").replaceChildren("The server does not answer."));
});
if (settings.has_archive) look();
