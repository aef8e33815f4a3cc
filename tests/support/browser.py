from contextlib import contextmanager

from boomvvt_core.host.startup import PACK

SCREENSHOTS = PACK / ".cache" / "screenshots"


@contextmanager
def page_of(browser, server, size, vue=False, theme="dark"):
    """ComfyUI's page, cut off from every other address."""
    page = browser.new_page(viewport={"width": size[0], "height": size[1]})
    page.set_default_timeout(120_000)
    page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
    settings = {"TutorialCompleted": True, "VueNodes.Enabled": vue, "ColorPalette": theme, "Minimap.Visible": False}
    settings["Graph.CanvasInfo"] = False
    server.fetch("/settings", {f"Comfy.{name}": value for name, value in settings.items()})
    page.goto(server.url)
    wait_until_loaded(page)
    yield page
    page.close()


def wait_until_loaded(page):
    page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow")
