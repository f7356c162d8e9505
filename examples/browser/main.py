"""Types each invoice into a page, and keeps a screenshot with the item."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import muster

LEDGER = Path(__file__).resolve().with_name("ledger.html").as_uri()
# With neither, Playwright uses the browser that `playwright install` fetched.
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
    for item in muster.queue():
        with item:
            page.goto(LEDGER)
            page.get_by_label("Invoice").fill(item.data["number"])
            page.get_by_label("Amount").fill(item.data["amount"])
            page.get_by_role("button", name="Post").click()
            answer = page.get_by_role("status").inner_text()
            item.attach("screenshot.png", page.screenshot())
            if not answer.startswith("Posted"):
                raise muster.BusinessError(answer)
            item.output = {"answer": answer}
