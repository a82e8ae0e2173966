// Takes an editor's verdict from a card, and shows it in the place of the model's.
import { button, counted, dated, element, make, settings } from "./elements.js";
import { setNotice } from "./messages.js";
import * as store from "./store.js";
import { place } from "./verdicts-card.js";
import { count } from "./verdicts-filter.js";

function decide(card, kind) {
  const { claim, preceding, evidence } = card.dataset;
  store.put({ claim, preceding, evidence, kind, time: Date.now() });
}

function choose(card, kind) {
  const takesBack = card.matches("[data-corrected]") && card.dataset.kind === kind;
  if (takesBack) store.remove([card.dataset]);
  else decide(card, kind);
}

function earlierNote(card, correction) {
  const act = (action) => () => {
    card.focus({ preventScroll: true });
    action();
  };
  const evidence = make("p", { dir: "auto" }, correction.evidence || "Nothing had been found.");
  return make(
    "div",
    { className: "earlier" },
    make("p", {}, "You marked this ", make("b", {}, settings.names[correction.kind]), ` on ${dated(correction.time)}, against other evidence.`),
    make("details", {}, make("summary", {}, "The evidence then"), evidence),
    button("It still holds", act(() => decide(card, correction.kind))),
    " ",
    button("Remove it", act(() => store.remove([correction]))),
  );
}

// A correction holds only against the evidence that it was made against. Otherwise the editor is asked again.
export function showCorrection(card) {
  const correction = store.find(card.dataset);
  const holds = correction?.evidence === card.dataset.evidence;
  const kind = holds ? correction.kind : card.dataset.modelKind;
  const sentence = element(`sentence-${card.dataset.id}`);
  for (const part of [card, sentence]) {
    part.dataset.kind = kind;
    part.toggleAttribute("data-corrected", holds);
    part.toggleAttribute("data-earlier", Boolean(correction) && !holds);
  }
  const further = holds ? ", your verdict" : card.matches("[data-doubtful]") ? ", doubtful" : "";
  sentence.querySelector(".sign").ariaLabel = settings.names[kind] + further;
  card.querySelector("h3").textContent = settings.names[kind];
  for (const choice of card.querySelectorAll("[data-choice]")) choice.ariaPressed = holds && choice.dataset.choice === kind;
  card.querySelector(".earlier")?.remove();
  if (correction && !holds) card.querySelector("header").after(earlierNote(card, correction));
}

function openFirstEarlier() {
  document.querySelector('[name="show"][value="all"]').click();
  const sentence = document.querySelector(".sentence[data-earlier]");
  sentence.scrollIntoView({ block: "center" });
  // After this click has passed, which closes any card.
  setTimeout(() => sentence.querySelector(".sign").click());
}

export function tellOfEarlier() {
  const number = document.querySelectorAll(".sentence[data-earlier]").length;
  const text = `Not applied, since the evidence has changed: ${counted(number, "earlier correction")}.`;
  setNotice("earlier", number ? text : "", "Review", openFirstEarlier);
}

document.addEventListener("corrections-changed", () => {
  document.querySelectorAll(".card[data-claim]").forEach(showCorrection);
  tellOfEarlier();
  count();
  place();
});

element("results").addEventListener("click", ({ target }) => {
  if (target.matches("[data-choice]")) choose(target.closest(".card"), target.dataset.choice);
});

element("results").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const choices = [...(event.target.closest(".card")?.querySelectorAll("[data-choice]") ?? [])];
  choices.find((choice) => choice.getAttribute("aria-keyshortcuts") === event.key)?.click();
});
