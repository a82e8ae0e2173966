// Faults, which stay until they are dismissed or put right, and notices about the results that are shown.
import { button, closeButton, element, make } from "./elements.js";

export function clearFaults(topic) {
  for (const fault of element("faults").querySelectorAll(`[data-topic="${topic}"]`)) fault.remove();
}

export function showFault(topic, title, cause) {
  const said = make("span", {}, make("b", {}, title), " ", cause);
  const fault = make("div", { className: "fault" }, said, closeButton("Dismiss", () => fault.remove()));
  fault.dataset.topic = topic;
  element("faults").append(fault);
}

// With no text, the notice goes.
export function setNotice(topic, text, actionName, action) {
  const old = element(`notice-${topic}`);
  if (old?.firstChild.textContent === text) return;
  old?.remove();
  if (!text) return;
  element("notices").append(make("div", { className: "notice", id: `notice-${topic}` }, make("span", {}, text), button(actionName, action)));
}

export const clearNotices = () => element("notices").replaceChildren();
