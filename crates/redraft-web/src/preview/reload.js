// Reloads a previewed page when it changes, or something that it has loaded does.
{
  const versions = new Map([[location.href, document.currentScript.dataset.version]]);
  const look = async () => {
    const loaded = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType("resource"));
    const own = loaded.filter((it) => it.name.startsWith(`${location.origin}/`) && it.initiatorType !== "fetch");
    for (const url of document.hidden ? [] : new Set([...versions.keys(), ...own.map((it) => it.name)])) {
      const answer = await fetch(url, { method: "HEAD" }).catch(console.debug);
      if (!answer || answer.status >= 500) continue;
      const version = answer.headers.get("redraft-version");
      if (!versions.has(url)) versions.set(url, version);
      else if (version && version !== versions.get(url)) return location.reload();
    }
    setTimeout(look, 1000);
  };
  addEventListener("load", look);
}
