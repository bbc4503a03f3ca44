"use strict";

// Replaces only the sections that have changed, and none that is being read closely.
function update(fresh) {
  const selection = getSelection();
  for (const section of document.querySelectorAll("main > section")) {
    const next = fresh.getElementById(section.id);
    const selected = !selection.isCollapsed && selection.containsNode(section, true);
    if (!next || next.isEqualNode(section) || selected) continue;

    const panes = (parent) => [...parent.querySelectorAll(".scroll, a")];
    const places = panes(section).map((pane) => [pane.scrollLeft, pane.scrollTop, pane === document.activeElement]);
    section.replaceWith(next);
    panes(next).slice(0, places.length).forEach((pane, i) => {
      const [left, top, focused] = places[i];
      pane.scrollTo(left, top);
      if (focused) pane.focus({ preventScroll: true });
    });
  }
}

async function refresh() {
  const stale = document.getElementById("stale");
  if (!document.hidden) {
    try {
      const response = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(10000) });
      if (response.ok) update(new DOMParser().parseFromString(await response.text(), "text/html"));
      stale.hidden = response.ok;
    } catch {
      stale.hidden = false;
    }
  }
  setTimeout(refresh, 1500);
}

setTimeout(refresh, 1500);
