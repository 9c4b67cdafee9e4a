// Two niceties. Every page works without them.

// The admin keeps its choice of light or dark here.
const theme = JSON.parse(localStorage.getItem("adminTheme"));
if (theme === "light" || theme === "dark") document.documentElement.style.colorScheme = theme;

addEventListener("DOMContentLoaded", () => {
  document.title = `${document.querySelector("h1").innerText} | ${document.title}`;
});
