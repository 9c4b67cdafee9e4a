// Tells the server the browser's time zone, which a member who has none yet is given.
document.cookie = `browser_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; samesite=lax`;
