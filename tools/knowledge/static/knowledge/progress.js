// Keeps the status of documents fresh while any is in progress, and leaves the rest of the page alone.
const CELLS = ".field-state, .field-passage_counts";
const cellsOf = (page) =>
  new Map(
    [...page.querySelectorAll("#result_list tbody tr")].map((row) => [
      row.querySelector(".field-source a")?.pathname,
      row.querySelectorAll(CELLS),
    ]),
  );

async function refresh() {
  if (!document.querySelector("#result_list [data-in-progress]")) return;
  try {
    const html = await (await fetch(location.href)).text();
    const fresh = cellsOf(new DOMParser().parseFromString(html, "text/html"));
    for (const [key, cells] of cellsOf(document)) {
      // It has left this list, by its filter or by being deleted.
      if (!fresh.has(key)) return location.reload();
      cells.forEach((cell, at) => cell.replaceChildren(...fresh.get(key)[at].childNodes));
    }
  } finally {
    setTimeout(refresh, 2000);
  }
}

setTimeout(refresh, 1000);
