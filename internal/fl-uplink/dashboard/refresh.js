"use strict";

const pause = 1500, patience = 5000; // milliseconds

// patch makes a node like a fresh one. It leaves alone whatever has not changed,
// so a selection or the focus survives without holding anything back.
function patch(node, fresh) {
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (!(node instanceof Element)) return void (node.nodeValue = fresh.nodeValue);
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  wanted.forEach((next, i) => {
    const child = node.childNodes[i];
    if (child?.isEqualNode(next)) return;
    // A row that is still wanted has been pushed down by a new one.
    const pushedDown = child?.nodeName === "TR" && wanted.some((later, j) => j > i && later.isEqualNode(child));
    if (!child || pushedDown) node.insertBefore(next, child ?? null);
    else patch(child, next);
  });
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
}

function update(fresh) {
  for (const { id } of document.querySelectorAll("details[open]")) fresh.getElementById(id)?.setAttribute("open", "");
  patch(document.querySelector("main"), fresh.querySelector("main"));
}

// Without the coordinator, nobody is known to be online and no run to be going on.
function forget() {
  for (const claim of document.querySelectorAll(".live")) {
    claim.className = "quiet";
    claim.textContent = "unknown";
  }
}

let timer, busy;

async function refresh() {
  if (busy) return;
  clearTimeout(timer);
  busy = true;
  const stale = document.getElementById("stale");
  try {
    const response = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(patience) });
    if (!response.ok) throw new Error(response.statusText);
    update(new DOMParser().parseFromString(await response.text(), "text/html"));
    stale.hidden = true;
  } catch {
    stale.querySelector("time").textContent = document.getElementById("now").textContent;
    stale.hidden = false;
    forget();
  }
  busy = false;
  timer = setTimeout(refresh, document.hidden ? 10 * pause : pause);
}

document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, pause);
