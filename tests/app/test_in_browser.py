import json
import tomllib
import zipfile

import pandas as pd
import psutil
from playwright.sync_api import expect
from studies import cities, command, squares, write_study

UNIT = '</script><img src=x onerror="document.title=1">'
COLUMN = '<img src=x onerror=alert(1)> "so2"'
ROLES = {"capital": "Input", "labour": "Input", "gdp": "Output", COLUMN: "Bad output"}


def workbook(folder, frame):
    frame = frame.rename(columns={"so2": COLUMN})[["city", "year", *ROLES]]
    frame.to_excel(folder / "城市 data.xlsx", index=False)
    return folder / "城市 data.xlsx"


def press(page, name):
    page.get_by_role("button", name=name).click()


def mark_roles(page):
    press(page, "Next: Roles")
    for name, role in ROLES.items():
        chooser = page.get_by_role("combobox", name=name, exact=True)
        (label,) = [
            text for text in chooser.locator("option").all_inner_texts() if text.startswith(role)
        ]
        chooser.select_option(label=label)
    assert page.locator("img").count() == 0
    press(page, "Next: Analyses")


def download(page, name, folder):
    with page.expect_download() as waiting:
        page.get_by_role("link", name=name).click()
    waiting.value.save_as(folder / waiting.value.suggested_filename)
    return folder / waiting.value.suggested_filename


def test_an_excel_file_becomes_the_workbook_that_the_command_line_makes(page, tmp_path):
    page.set_input_files(".drop input", workbook(tmp_path, cities().replace({"City 01": UNIT})))
    page.get_by_role("cell", name=UNIT).first.wait_for()
    assert page.locator("th").last.inner_text() == COLUMN
    assert page.locator("img").count() == 0
    mark_roles(page)
    page.get_by_label("Assumed returns to scale").select_option(label="Constant (CRS)")
    for chip in ("pdf", "png"):
        page.locator(".chip", has_text=chip).get_by_role("button").click()
    page.get_by_label("Title of the report").fill("Ours")
    press(page, "Check and run")
    report = page.frame_locator("iframe")
    report.locator("body[data-drawn]").wait_for()
    assert UNIT in report.locator("body").inner_text()
    assert report.locator("img").count() == 0
    reach = "() => { try { return parent.document.title } catch (error) { return error.name } }"
    assert page.frames[1].evaluate(reach) == "SecurityError"
    alone = page.context.new_page()
    alone.goto(page.frames[1].url)
    assert alone.evaluate("origin") == "null"
    alone.close()

    ours = pd.read_excel(download(page, "Tables (Excel)", tmp_path), None, engine="openpyxl")
    study = download(page, "Study file", tmp_path)
    sections = tomllib.loads(study.read_text("utf-8"))
    assert (sections["efficiency"], sections["data"]["bads"]) == ({"rts": "crs"}, [COLUMN])
    assert sections["report"]["title"] == "Ours"
    with zipfile.ZipFile(download(page, "Download everything", tmp_path)) as archive:
        assert archive.read("study.toml") == study.read_bytes()
        assert {"城市 data.xlsx", "study-results/report.html"} <= set(archive.namelist())
    press(page, "Analyses to run")
    press(page, "Check and run")
    press(page, "Cancel the run")
    press(page, "Show the earlier results")
    assert download(page, "Study file", tmp_path / "again").read_bytes() == study.read_bytes()
    assert command("run", study, "--out", tmp_path / "out").returncode == 0
    theirs = pd.read_excel(tmp_path / "out/results.xlsx", None, engine="openpyxl")
    assert list(ours) == list(theirs)
    assert len(ours["efficiency_scores"]) == len(cities())
    for name, table in ours.items():
        pd.testing.assert_frame_equal(table, theirs[name], check_exact=True)


def test_problems_are_shown_by_cell_and_choices_outlive_a_reload_and_a_correction(page, tmp_path):
    frame = cities()
    frame.loc[[5, 40], "labour"] = None
    page.set_input_files(".drop input", workbook(tmp_path, frame))
    mark_roles(page)
    page.reload()
    press(page, "Check and run")
    page.get_by_text("Empty cells in labour: 2").wait_for()
    shown = [row.split() for row in page.locator(".problems tbody tr").all_inner_texts()]
    assert shown == [f"{row.city} {row.year}".split() for row in frame.loc[[5, 40]].itertuples()]
    press(page, "中文")
    expect(page.locator(".problems")).to_contain_text("labour 列有 2 个空白单元格")
    corrected = workbook(tmp_path, cities()).rename(tmp_path / "corrected.xlsx")
    page.set_input_files(".problems input", corrected)
    page.locator(".problems").wait_for(state="detached")
    press(page, "变量角色")
    expect(page.locator(".column.used")).to_have_count(6)
    expect(page.locator("mark")).to_have_count(0)


def test_years_across_the_top_and_a_maps_names_are_found_and_a_file_is_joined(page, tmp_path):
    cities().pivot(index="city", columns="year", values="gdp").to_csv(tmp_path / "gdp.csv")
    shapes = squares().rename(columns={"city": "NAME"})
    shapes.insert(0, "code", range(len(shapes)))
    (tmp_path / "map.geojson").write_text(json.dumps(shapes.__geo_interface__))
    page.set_input_files(".drop input", [tmp_path / "gdp.csv", tmp_path / "map.geojson"])
    chosen = page.get_by_label("The map's column").locator("option:checked")
    assert chosen.inner_text() == "NAME: matches 14 of your places"
    assert page.locator("th").all_inner_texts() == ["city", "year", "value"]

    cities()[["city", "year", "so2"]].to_csv(tmp_path / "so2.csv", index=False)
    page.get_by_text("Read it another way").click()
    page.get_by_label("a name for the numbers").fill("gdp")
    page.locator("[title=join] button").click()
    page.set_input_files(".group input[type=file]", tmp_path / "so2.csv")
    expect(page.get_by_label("The file to read")).to_have_value("so2.csv")
    press(page, "Read the table again")
    expect(page.locator("th")).to_have_text(["city", "year", "gdp", "so2"])


def test_names_that_nearly_match_the_maps_are_settled_with_one_button(page, tmp_path):
    shapes = squares().replace({"City 01": "太原市", "City 02": "大同市"})
    (tmp_path / "map.geojson").write_text(json.dumps(shapes.__geo_interface__))
    table = workbook(tmp_path, cities().replace({"City 01": "太原", "City 02": "大同"}))
    page.set_input_files(".drop input", [table, tmp_path / "map.geojson"])
    mark_roles(page)
    press(page, "Check and run")
    page.get_by_label("大同 = 大同市").uncheck()
    press(page, "Use these spellings")
    page.locator(".problems").wait_for(state="detached")
    press(page, "Your data")
    assert {"太原市", "大同"} <= set(page.locator("td:first-child").all_inner_texts())


def test_a_study_file_fills_the_forms_and_a_preparation_adds_a_column(page, tmp_path):
    study = write_study(tmp_path, '[efficiency]\nmodel = "ddf"')
    page.set_input_files(".drop input", study)
    page.get_by_text("The study needs cities.csv").wait_for()
    page.set_input_files(".drop input", tmp_path / "cities.csv")
    press(page, "Next: Roles")
    page.get_by_text("Prepare the table").click()
    page.get_by_text("Compute new columns").click()
    press(page, "Add an entry")
    page.locator("#step-derive .entry input").first.fill("dirt")
    page.locator("#step-derive .entry input").last.fill("so2 / gdp")
    press(page, "Update the table")
    page.get_by_role("combobox", name="dirt", exact=True).wait_for()
    press(page, "Next: Analyses")
    assert page.get_by_label("DEA model to use").input_value().startswith("DDF")


def test_every_steps_form_draws_and_says_what_it_lacks(page, tmp_path):
    page.set_input_files(".drop input", workbook(tmp_path, cities()))
    mark_roles(page)
    page.evaluate("""() => {
        for (let box; (box = document.querySelector(".card input[type=checkbox]:not(:checked)")); )
            box.click();
    }""")
    press(page, "Check and run")
    expect(page.locator(".problems")).to_contain_text("needs a value for: Budget to share out")
    expect(page.locator(".problems")).to_contain_text("(Moran's I) needs a map")


def test_the_demo_starts_in_one_click_and_cancelling_ends_its_process(page, server):
    def workers():
        children = psutil.Process(server.process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    press(page, "中文")
    page.locator("p.buttons button").first.click()
    page.locator(".stages li").first.wait_for()
    press(page, "English")
    (worker,) = workers()
    press(page, "Cancel the run")
    page.get_by_text("The run was cancelled").wait_for()
    assert not worker.is_running()
