from contextlib import contextmanager

from boomvvt_core.host.startup import PACK

SCREENSHOTS = PACK / ".cache" / "screenshots"


@contextmanager
def page_of(browser, server, size, vue=False):
    """ComfyUI's page, cut off from every other address."""
    page = browser.new_page(viewport={"width": size[0], "height": size[1]})
    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    server.fetch("/settings", {"Comfy.TutorialCompleted": True, "Comfy.VueNodes.Enabled": vue})
    page.goto(server.url)
    page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
    yield page
    page.close()
