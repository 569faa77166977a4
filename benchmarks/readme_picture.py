"""python -m benchmarks.readme_picture: makes docs/report.png. Needs Chromium on the PATH."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from sklearn.datasets import load_breast_cancer

import foldwise as fw

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "report.png"


def main():
    data = load_breast_cancer()
    # Three of the thirty measurements leave the learners something to disagree about.
    X = {
        name: data.data[:, list(data.feature_names).index(name)]
        for name in ("mean radius", "mean texture", "mean smoothness")
    }
    y = data.target_names[data.target]
    result = fw.select(
        X,
        y,
        ["logistic", "knn", "tree"],
        metric=["roc_auc", "average_precision"],
        positive="malignant",
        splits="3x5",
    )
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        result.to_html(path)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1060, "height": 800}, device_scale_factor=1.5)
        page.goto(path.as_uri())
        last = page.locator("[data-chart=scores]").bounding_box()
        top = {"x": 0, "y": 20, "width": 1060, "height": last["y"] + last["height"]}
        page.screenshot(path=PICTURE, clip=top, full_page=True)
    print(PICTURE)


if __name__ == "__main__":
    main()
