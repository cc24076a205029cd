"""The page in real Chromium. Set LAWFIT_REQUIRE_BROWSER to fail, not skip, where there is none."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import lawfit

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
PATIENCE = 120_000  # The first search on a machine compiles its kernels.

pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("LAWFIT_REQUIRE_BROWSER"),
    reason="the browser tests need Chromium on PATH",
)
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "LAWFIT_REQUIRE_BROWSER is set, but there is no Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def page(browser, site):
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(site)
        yield page
    assert not faults


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def upload(page, text):
    file = {"name": "run.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.set_input_files("#file", file)


def fit(page, forms):
    page.get_by_text("Fit my own").click()
    page.locator("textarea").fill(forms)
    button(page, "Fit").click()


def test_find_inspect_predict_and_edit(page):
    upload(page, "x;y\n" + "".join(f"{x},5;{3 * (x + 0.5) ** 2:.2f}\n" for x in range(12)))
    button(page, "Find").press("Enter")
    equation = page.locator("#result [role=math]")
    expect(equation).to_have_attribute("aria-label", "y = 3*x^2")
    page.locator(".predict input").fill("2")
    button(page, "Predict").click()
    expect(page.locator("output")).to_contain_text("y = 12")
    page.get_by_text("Tree", exact=True).click()
    for image in page.locator("#result img").all():
        image.evaluate("image => image.decode()")
    page.locator("[data-inspect]").first.click()
    expect(equation).not_to_have_attribute("aria-label", "y = 3*x^2")
    button(page, "Edit").click()
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".summary")).to_contain_text("Fitted to 12 rows")


def test_stop_keeps_the_best_so_far_and_closing_ends_the_search(page, endless):
    button(page, "pendulum").click()
    button(page, "Find").click()
    expect(page.locator("#live [role=math]")).to_be_visible()
    expect(page.locator("#live-fit")).to_be_visible()
    button(page, "Stop").click()
    expect(page.locator("#result [role=math]")).to_be_visible()
    button(page, "Find").click()
    expect(page.locator("#live [role=math]")).to_be_visible()
    page.close()
    assert endless[1].wait(30)


def test_compare_export_and_download(page):
    button(page, "salary").click()
    fit(page, "Salary = a*exp(Years) + b\nSalary = a*Years + b")
    expect(page.locator(".formulas tbody tr")).to_have_count(2)
    page.get_by_text("LaTeX").click()
    button(page, "Copy LaTeX").click()
    expect(button(page, "Copy LaTeX")).to_have_text("Copied")
    with page.expect_download() as download:
        page.get_by_role("link", name="Model").click()
    model = lawfit.load(download.value.path())
    assert str(model.form) == "a*Years + b"
    assert page.evaluate("navigator.clipboard.readText()") == model.export("latex")


def test_a_bad_file_then_an_ambiguous_one(page):
    upload(page, "only words\nand more words\n")
    expect(page.locator("#data-error")).to_contain_text("no rows of numbers")
    upload(page, "t;litres\n1,5;25.461\n2,5;28.900\n")
    expect(page.locator("#columns .error")).to_contain_text("25461 or 25.461")
    page.get_by_label("Thousands mark").select_option(".")
    expect(page.locator(".columns")).to_contain_text("25461 to 28900")


def test_a_bad_formula_is_marked_at_its_place(page):
    button(page, "decay").click()
    fit(page, "y = a*t\n y = a*t + ? b")
    expect(page.locator("#question-error mark")).to_have_text("?")
    assert page.locator("textarea").evaluate("area => area.selectionStart") == 19


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_pasted_and_dropped_names_stay_text_on_a_narrow_screen(page, gesture):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate(
        """([gesture, text]) => {
            const data = new DataTransfer();
            if (gesture === "paste") data.setData("text/plain", text);
            else data.items.add(new File([text], "<i>.csv"));
            const Gesture = gesture === "paste" ? ClipboardEvent : DragEvent;
            const options = {clipboardData: data, dataTransfer: data, bubbles: true};
            document.body.dispatchEvent(new Gesture(gesture, options));
        }""",
        [gesture, "<i>x</i>\ty\n1\t2\n2\t4.1\n3\t5.9\n"],
    )
    expect(page.locator(".columns")).to_contain_text("<i>x</i>")
    fit(page, "y = a*`<i>x</i>`")
    expect(page.locator(".predict")).to_contain_text("<i>x</i>")
    assert page.locator("i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
