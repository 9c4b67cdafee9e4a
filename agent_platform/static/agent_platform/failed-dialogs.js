// htmx, which sends the admin's dialogs, drops a failure's page. That page says why, and keeps what was typed.
addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  if (!xhr.getResponseHeader("Content-Type")?.startsWith("text/html")) return;
  history.pushState(null, "");
  document.open();
  document.write(xhr.responseText);
  document.close();
  addEventListener("popstate", () => location.reload());
});
