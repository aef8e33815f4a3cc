import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from boomvvt_core.host.startup import PACK

SCREENSHOTS = PACK / ".cache" / "screenshots"


@contextmanager
def page_of(server, size, settings=None):
    """ComfyUI's page in headless Chromium, cut off from every other address."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
        server.fetch("/settings", {"Comfy.TutorialCompleted": True} | (settings or {}))
        page.goto(server.url)
        page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        yield page
        browser.close()
