// Runs a check, and places the HTML that comes back. The server has escaped the text in it.
import { archive } from "./archive.js";
import "./correction-list.js";
import { showCorrection, tellOfEarlier } from "./corrections.js";
import { counted, element, settings } from "./elements.js";
import { listenForFiles } from "./files.js";
import { addSourceDocuments, checkRequest, setTextDocument, textName } from "./inputs.js";
import { clearFaults, clearNotices, setNotice, showFault } from "./messages.js";
import { causeOf, checkEvents } from "./requests.js";
import { forget, place, replace } from "./verdicts-card.js";
import { count, filter } from "./verdicts-filter.js";

const SECONDS_OF_PATIENCE = 15;
// The check that runs, or whose results are shown.
let latest = null;

const waiting = () => document.querySelectorAll('.sentence[data-kind="waiting"]').length;
const tally = ({ claims }) => `${(claims - waiting()).toLocaleString("en")} of ${counted(claims, "statement")}`;

function tellProgress() {
  if (!latest?.isRunning) return;
  const isSilent = Date.now() - latest.heardAt > 1000 * SECONDS_OF_PATIENCE;
  let said = latest.claims === undefined ? `Reading ${latest.name}…` : `Checked ${tally(latest)}…`;
  if (latest.claims === undefined && archive?.state === "updating") said = "Waiting while the archive is read…";
  else if (isSilent) said += " The server has been silent for a while.";
  if (element("progress").textContent !== said) element("progress").textContent = said;
}

function tellOfChanges() {
  if (latest?.claims === undefined) return;
  const hasMoved = latest.archiveVersion && archive?.askedAt > latest.plannedAt && archive.version !== latest.archiveVersion;
  const what = latest.isEdited ? "The text or its sources have" : hasMoved && "The archive has";
  setNotice("changed", what ? `${what} changed since this check.` : "", "Check again", check);
}

function redraw() {
  tellOfEarlier();
  count();
  filter();
  place();
  tellProgress();
}

function take(event, run) {
  run.heardAt = Date.now();
  if (event.results) {
    element("results").innerHTML = event.results;
    Object.assign(run, { claims: event.claims, archiveVersion: event.archive_version, plannedAt: run.heardAt });
    if (element("results").getBoundingClientRect().top > innerHeight * 0.6) element("results").scrollIntoView();
    tellOfChanges();
  } else {
    replace(event);
    showCorrection(element(`card-${event.id}`));
  }
  // Verdicts come in bursts, and counting goes through the whole text.
  cancelAnimationFrame(run.frame);
  run.frame = requestAnimationFrame(redraw);
}

function finish(run, word) {
  if (!run?.isRunning) return;
  run.isRunning = false;
  run.control.abort();
  element("cancel").hidden = true;
  element("progress").textContent = run.claims === undefined ? "" : `${word} ${tally(run)}.`;
  for (const part of document.querySelectorAll('[data-kind="waiting"]')) {
    part.dataset.kind = "unchecked";
    part.querySelector("button.sign")?.setAttribute("aria-label", settings.names.unchecked);
    part.querySelector("h3")?.replaceChildren(settings.names.unchecked);
    part.querySelector(".reason")?.replaceChildren("The check stopped before its turn.");
  }
  redraw();
}

async function check() {
  latest?.control.abort();
  const run = (latest = { name: textName(), control: new AbortController(), isRunning: true, heardAt: Date.now() });
  const { signal } = run.control;
  ["check", "drop"].forEach(clearFaults);
  clearNotices();
  forget();
  element("results").replaceChildren();
  element("cancel").hidden = false;
  tellProgress();
  try {
    for await (const event of checkEvents(await checkRequest(signal), signal)) take(event, run);
    if (!signal.aborted) finish(run, "Checked");
  } catch (error) {
    if (signal.aborted) return;
    showFault("check", `${run.name} was not checked${run.claims === undefined ? "" : " to its end"}.`, causeOf(error));
    finish(run, "Stopped after");
  }
}

element("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
element("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) check();
});
element("form").addEventListener("input", ({ target }) => {
  if (latest && target.type !== "file") latest.isEdited = true;
  tellOfChanges();
});
element("cancel").addEventListener("click", () => {
  finish(latest, "Stopped after");
  element("progress").textContent ||= "Cancelled.";
});
document.addEventListener("archive-seen", tellOfChanges);
setInterval(tellProgress, 1000);

listenForFiles((file) => {
  setTextDocument(file);
  check();
}, addSourceDocuments);
