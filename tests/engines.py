"""The system's Chromium, Firefox and WebKit as phones, driven through WebDriver."""

import os
import subprocess
from contextlib import contextmanager

from selenium import webdriver
from selenium.common import JavascriptException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait
from tools import program

CHROMIUM = "chromium-headless-shell", "chromium-browser", "google-chrome", "chromium"
CHROMIUM_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
WIDTH, HEIGHT = 390, 800  # Firefox and WebKit make their windows no narrower than about 500


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program(*CHROMIUM)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in ["--headless", *CHROMIUM_FLAGS, *as_root]:
        options.add_argument(flag)
    phone = {"width": WIDTH, "height": HEIGHT, "touch": True}
    options.add_experimental_option("mobileEmulation", {"deviceMetrics": phone})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(WIDTH, HEIGHT + 100)
        yield driver


@contextmanager
def webkit():
    """It has no headless mode, so it gets a screen of its own."""
    line = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x1024x24"]
    driver_path = program("WebKitWebDriver")
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as screen:
        try:
            display = {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            display["WEBKIT_DISABLE_DMABUF_RENDERER"] = "1"  # it would imitate a graphics card
            service = webdriver.WebKitGTKService(driver_path, env=os.environ | display)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
                driver.set_window_size(WIDTH, HEIGHT + 100)
                yield driver
        finally:
            screen.terminate()


ENGINES = {"chromium": chromium, "firefox": firefox, "webkit": webkit}


class Phone:
    def __init__(self, engine, driver):
        self.engine, self.driver = engine, driver

    def __call__(self, expression):
        """Through `eval`, as Firefox hides the page's own variables from a driver."""
        return self.driver.execute_script("return window.eval(arguments[0])", expression)

    def until(self, condition):
        wait = WebDriverWait(self.driver, 30, 0.05, ignored_exceptions=[JavascriptException])
        return wait.until(lambda _: self(condition), condition)

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def box(self, selector):
        return self(f'document.querySelector("{selector}").getBoundingClientRect().toJSON()')

    def touch(self, *paths):
        """A finger for each path of points. All come down, move and lift together."""
        fingers = [PointerInput("touch", f"finger {n}") for n in range(len(paths))]
        actions = ActionBuilder(self.driver, mouse=fingers[0])
        actions.devices += fingers[1:]
        for finger, ((x, y), *further) in zip(fingers, paths, strict=True):
            finger.create_pointer_move(0, round(x), round(y), "viewport")
            finger.create_pointer_down(button=0)
            for x, y in further:
                finger.create_pointer_move(50, round(x), round(y), "viewport")
            finger.create_pause(0.15 if further else 0)  # or else the page would fly on
            finger.create_pointer_up(0)
        actions.perform()
        actions.clear_actions()

    def tap(self, selector):
        """It is scrolled to first, if it is covered or out of sight."""
        self(f'document.querySelector("{selector}").scrollIntoView({{block: "nearest"}})')
        box = self.box(selector)
        self.touch([(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)])

    def type(self, keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(keys).perform()
