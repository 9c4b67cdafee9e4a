// Names this page in its forms, so that the server knows a repeat (see tenancy/submissions.py). Back loads a
// page again, and it must then have the name that it had.
{
  const returned = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const page = (returned && history.state?.page) || crypto.getRandomValues(new Uint32Array(4)).join("-");
  // This also makes a reload a GET, of the address that the page names for it, if any.
  history.replaceState({ ...history.state, page }, "", document.querySelector("meta[name=reload]")?.content);
  // A dialog is fetched each time that it opens, so its CSRF token names it.
  addEventListener(
    "formdata",
    ({ target, formData }) => target.matches("[method=post]:not([hx-post])") && formData.set("_page", page),
    true,
  );
}

// The second click of a double click would make the browser drop the reply to the first.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, input")?.type === "submit") event.preventDefault();
});
