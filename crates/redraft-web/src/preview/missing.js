// Tells the printer what the page could not load or use.
{
  /** @param {string} url */
  const tell = (url) => {
    const body = url.startsWith(`${location.origin}/`) ? new URL(url).pathname : url;
    if (/^(https?:|file|\/)/.test(body)) fetch(`${location.origin}/.missing`, { method: "POST", body });
  };
  addEventListener("securitypolicyviolation", (event) => tell(event.blockedURI));
  addEventListener(
    "error",
    ({ target }) => {
      if (target instanceof HTMLLinkElement) tell(target.href);
      if (target instanceof HTMLImageElement || target instanceof HTMLScriptElement) tell(target.src);
    },
    true,
  );
}
