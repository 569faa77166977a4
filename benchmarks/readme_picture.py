"""python -m benchmarks.readme_picture: makes docs/report.png from the demo's page. Needs Chromium on the PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        subprocess.run([sys.executable, "-m", "foldwise", "demo", "--report", path], check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 800}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        last = page.locator("[data-chart=scores]").bounding_box()
        top = {"x": 0, "y": 20, "width": 1060, "height": last["y"] + last["height"]}
        page.screenshot(path=PICTURE, clip=top, full_page=True)
    print(PICTURE)


if __name__ == "__main__":
    main()
