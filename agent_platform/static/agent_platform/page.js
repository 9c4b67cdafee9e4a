// Niceties. Every page works without them.

// The admin keeps its choice of light or dark here. A failure's page may share a window with the admin's
// scripts, so this one declares no global name.
{
  const theme = JSON.parse(localStorage.getItem("adminTheme"));
  if (theme === "light" || theme === "dark") document.documentElement.style.colorScheme = theme;
}

addEventListener("DOMContentLoaded", () => {
  document.title = `${document.querySelector("h1").innerText} | ${document.title}`;

  // Unlike a link to the last page, this brings back what was typed there.
  for (const button of document.querySelectorAll("[data-goes-back]")) {
    button.hidden = history.length < 2;
    button.addEventListener("click", () => history.back());
  }
});
