// Draws each view when it first nears the screen, so that a hundred cases open as fast as one,
// and opens the section that the address names.

import { cancelAddressUpdate, parseAddress, updateAddress } from "page/address.js";
import { element } from "page/basics.js";
import { createCaseView } from "page/case.js";
import { createHistoryView } from "page/history.js";
import { sweepView } from "page/sweep.js";

/** Each returns a `node`. A case also has a frame `selection`, and a history has `revealTrend`. */
const VIEW_FACTORIES = {
  case: (container, ...data) =>
    createCaseView(...data, (frame) => updateAddress(container.closest("details").id, frame)),
  sweep: (_, sweep) => ({ node: sweepView(sweep) }),
  history: (_, history) => createHistoryView(history),
};
const COPY_FEEDBACK_MS = 2000;

const views = new Map();

function drawView(container) {
  if (container && !views.has(container)) {
    const data = [...container.children].map((script) => JSON.parse(script.textContent));
    views.set(container, VIEW_FACTORIES[container.dataset.view](container, ...data));
    container.replaceChildren(views.get(container).node);
    container.classList.add("drawn");
  }
  return views.get(container);
}

function drawViewsNearScreen() {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) if (isIntersecting) drawView(target);
    },
    { rootMargin: "1500px" },
  );
  for (const container of document.querySelectorAll("[data-view]")) {
    const card = container.closest("details");
    const observe = () => observer.observe(container);
    if (card && !card.open) card.addEventListener("toggle", observe, { once: true });
    else observe();
  }
}

function openCard(card, frame) {
  card.open = true;
  card.classList.remove("collapsed");
  // A view that was drawn above the card after scrolling would push it off the screen.
  for (const container of document.querySelectorAll("details[open] > [data-view]")) {
    if (container.compareDocumentPosition(card) & Node.DOCUMENT_POSITION_FOLLOWING)
      drawView(container);
  }
  drawView(card.querySelector("[data-view]"))?.selection?.holdFrame(frame);
  return card;
}

function openAddress(fragment) {
  const { anchor, frame } = parseAddress(fragment);
  const cards = [...document.querySelectorAll("details[id]")];
  const card = cards.find(({ id }) => parseAddress(id).anchor === anchor);
  const history = drawView(document.querySelector("[data-view=history]"));
  const target = card ? openCard(card, frame) : history?.revealTrend(anchor);
  cancelAddressUpdate();
  const notice = document.querySelector(".notice");
  notice.hidden = Boolean(target) || anchor === "";
  notice.textContent = `This report has nothing at ${fragment}.`;
  if (anchor !== "") (target ?? notice).scrollIntoView();
  target?.querySelector("summary, .chart").focus({ preventScroll: true });
}

function addCopyButton(figure) {
  const code = figure.querySelector("pre");
  const button = element("button", { ariaLive: "polite" }, "Copy");
  button.onclick = async () => {
    // A page served over plain HTTP has no clipboard access, so the text is also selected.
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => button.replaceChildren("Copy"), COPY_FEEDBACK_MS);
  };
  figure.querySelector("figcaption").append(button);
}

drawViewsNearScreen();
for (const figure of document.querySelectorAll("figure.code")) addCopyButton(figure);
addEventListener("hashchange", () => openAddress(location.hash));
addEventListener("click", ({ target }) => {
  // A link to the current address fires no `hashchange`.
  if (target.closest("a[href^='#']")?.hash === location.hash) openAddress(location.hash);
  const card = target.closest("details[id] > summary")?.parentElement;
  if (card && !card.open)
    updateAddress(card.id, views.get(card.querySelector("[data-view]"))?.selection?.heldFrame);
});
openAddress(location.hash);
