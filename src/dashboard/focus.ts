/** When what has the focus is removed, gives it to what was around that, so the keyboard does not start again at the top. */
export function keepFocus(root: HTMLElement): void {
  let focused: Element | undefined;
  let group: HTMLElement | null = null;
  root.addEventListener("focusin", ({ target }) => {
    focused = target as Element;
    if (!focused.closest("dialog")) group = focused.closest("[role=group]");
  });
  new MutationObserver(() => {
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    const dialog = [...root.querySelectorAll<HTMLElement>("dialog[open]")].at(-1);
    (dialog ?? (group?.isConnected ? group : root.querySelector("main")))?.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}
