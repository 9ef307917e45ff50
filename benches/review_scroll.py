"""How long a frame takes while a 5,000-line change scrolls by on the review page, beside a 200-line one."""

import json
import shutil
import subprocess
import sys
import tempfile

from playwright.sync_api import Browser, sync_playwright

FRAMES = """async () => {
    const [main, times] = [document.querySelector("main"), []];
    for (let last = await new Promise(requestAnimationFrame); times.length < 600; ) {
        main.scrollTop = (main.scrollTop + 160) % (main.scrollHeight - main.clientHeight);
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
    }
    return times.sort((a, b) => a - b);
}"""


def measure(browser: Browser, redraft: str, count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        text = "".join(f"value_{line} = compute('text', {line})  # a remark\n" for line in range(count))
        subprocess.run([redraft, "create", "a.py"], cwd=folder, input=text.encode(), check=True, capture_output=True)
        with subprocess.Popen([redraft, "review", "--json"], cwd=folder, stdout=subprocess.PIPE) as server:
            try:
                page = browser.new_page(viewport={"width": 1400, "height": 900})
                page.goto(json.loads(server.stdout.readline())["url"])
                if count > 2000:
                    page.get_by_role("button", name="Show it").click()
                page.wait_for_selector(".author a")
                times = page.evaluate(FRAMES)
                page.close()
            finally:
                server.kill()
    print(f"{count} lines: median {times[300]:.1f} ms, 99th percentile {times[594]:.1f} ms, longest {times[-1]:.1f} ms")
    return times


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    short, long = (measure(chromium, sys.argv[1], count) for count in [200, 5000])
    print(f"Ratio of the 99th percentiles: {long[594] / short[594]:.2f}")
