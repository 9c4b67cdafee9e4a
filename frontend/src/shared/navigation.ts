/** Fetches the shell's links again, since their counts date from when the page was opened. */
export async function refreshNavigation() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("#navigation nav");
  if (fresh) document.querySelector("#navigation nav")?.replaceWith(fresh);
}
