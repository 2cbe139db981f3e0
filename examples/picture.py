"""Make the README's picture: the first screen of a report, and its curves on a phone in dark mode.

python examples/picture.py    # needs playwright, and chromium on the PATH
"""

import html
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import trueerror as te

HERE = Path(__file__).parent
PICTURE = HERE.parent / "docs" / "report.png"
FRAME = "height: 745px; border: 1px solid #c9cfd7; border-radius: 14px; box-shadow: 0 4px 18px #1b233022"


def page() -> str:
    race = te.compare(
        "sick",
        y_score=["old", "new"],
        data=HERE / "visits.csv",
        groups="patient",
        by="site",
        metrics=["roc_auc", "recall", "precision"],
    )
    with tempfile.TemporaryDirectory() as folder:
        race.save(Path(folder, "report.html"))
        return Path(folder, "report.html").read_text(encoding="utf-8")


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install chromium, and put it on the PATH.")
    source = html.escape(page())
    frames = "".join(
        f'<iframe srcdoc="{source}" scrolling="no" style="{FRAME}; width: {width}px; color-scheme: {scheme}"></iframe>'
        for width, scheme in ((900, "light"), (375, "dark"))
    )
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        # With no scheme forced on the tab, each frame follows its own.
        tab = browser.new_page(
            viewport={"width": 1351, "height": 795}, device_scale_factor=1.5, color_scheme="null"
        )
        tab.set_content(f'<body style="display: flex; gap: 24px; margin: 24px">{frames}')
        tab.frames[2].get_by_text("ROC curve", exact=True).evaluate("e => scrollTo(0, e.offsetTop - 20)")
        tab.screenshot(path=PICTURE, omit_background=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
