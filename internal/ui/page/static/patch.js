// Makes a page equal to a fresh copy of it by changing only what differs. Nodes are paired by key, so
// that scrolling, focus, selection and opened stacks stay with what the reader was looking at.

// keyOf names a node among its siblings. Those that share a key are paired in order.
function keyOf(node) {
  const name = node.id || node.dataset?.key || node.cells?.[0].textContent || node.classList?.[0];
  return `${node.nodeName} ${name ?? ""}`;
}

function isInUse(node) {
  const selection = getSelection();
  return node.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(node, true));
}

export function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    patchText(old, fresh.data);
  } else if (!old.classList.contains("waiting") && !old.isEqualNode(fresh)) {
    patchAttributes(old, fresh);
    patchChildren(old, fresh);
  }
}

// patchText appends where it can, since replacing a text drops a selection in it.
function patchText(old, text) {
  if (!text.startsWith(old.data)) old.data = text;
  else if (text.length > old.length) old.appendData(text.slice(old.length));
}

function patchAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
    if (name === "value") old.value = value ?? ""; // a field that was typed in no longer follows its attribute
  }
}

function patchChildren(old, fresh) {
  const unpaired = Map.groupBy([...old.childNodes], keyOf);
  const pairs = [...fresh.childNodes].map((child) => [unpaired.get(keyOf(child))?.shift(), child]);
  for (const child of [...unpaired.values()].flat()) child.remove();

  let next = old.firstChild;
  for (const [kept, child] of pairs) {
    // A node that moves loses its focus and selection, so the others move around one that is in use.
    const isAhead = kept && next && next.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (kept === next || (isAhead && isInUse(kept))) next = kept.nextSibling;
    else old.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}

// keepingPlace runs a change, and scrolls so that the part being read stays where it is in the window.
export function keepingPlace(change) {
  const top = (part) => part.getBoundingClientRect().top;
  const parts = [...document.querySelectorAll("main > *, .entry")];
  const visible = parts.filter((part) => top(part) < innerHeight && part.getBoundingClientRect().bottom > 0);
  const anchor = visible.findLast(isInUse) ?? visible.findLast((part) => top(part) < innerHeight / 2);
  const before = anchor && scrollY > 0 ? top(anchor) : null; // at the top of a page, what is new should show
  change();
  if (before !== null && anchor.isConnected) scrollBy(0, top(anchor) - before);
}
