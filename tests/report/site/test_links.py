import io
from functools import partial

import pytest
from folders import BRIEF, MINE, ONE_RUN
from PIL import Image

from report.text import addresses

BOTH = f'{BRIEF}\nlanguages = ["en", "zh"]'


def write_chapter(folder, text):
    for language in ("en", "zh"):
        folder.write(f"templates/{language}/mine.md", text)


def test_what_leads_nowhere_is_named_with_its_line_and_fails_strict(folder):
    folder.write(
        MINE,
        "## Mine\n\n![A plot](static/gone.png)\n[Notes](notes.txt)\n[Up](#nowhere)\n"
        "[Case](Explore.html) [fine](explore.html#x) [fine](#chapter-mine) "
        "[fine](data/summary.csv) [fine](mailto:a@example.invalid) `[code](none.txt)`",
    )
    said = folder.run("report", "--strict")
    assert said.status == 1
    assert [line.partition("mine.md, ")[2] for line in said.err.splitlines()] == [
        "line 3: the picture static/gone.png is missing. "
        "Put it in templates/static/, and write static/NAME.",
        "line 4: the link to notes.txt leads nowhere.",
        "line 5: the link to #nowhere leads nowhere.",
        "line 6: the link to Explore.html leads nowhere.",
    ]
    folder.write("output/notes.txt", "mine")
    assert folder.build().err.splitlines() == [
        line for line in said.err.splitlines() if "notes.txt" not in line
    ]


def test_pictures_show_in_every_edition(folder, visit):
    Image.new("RGB", (7, 7)).save(picture := io.BytesIO(), "png")
    folder.settings(ONE_RUN, top=BOTH)
    write_chapter(
        folder,
        "![a](static/pic.png) ![b](static/my plot (1).png) ![c](<static/my plot (1).png>)\n"
        '![d]({{ report.root }}static/pic.png) <img src="static/图 1.png">',
    )
    (static := folder.path / "templates/static").mkdir()
    for name in ("pic.png", "my plot (1).png", "图 1.png"):
        (static / name).write_bytes(picture.getvalue())
    folder.build("--strict")
    for name in ("index.html", "zh/index.html"):
        page = visit(folder.output.as_uri() + "/", name)
        assert page.evaluate("[...document.images].map(one => one.naturalWidth)") == [7] * 5
    assert "(../static/my%20plot%20(1).png)" in folder.read("zh/report.md")


@pytest.mark.parametrize(
    "text",
    [
        "`![a](static/a b.png)`",
        "```\n![a](static/a b.png)\n```",
        "x[i](a + b)",
        '[a](https://example.invalid/static/a.png "A title")',
    ],
)
def test_what_is_no_local_address_stays_as_it_is(text):
    assert addresses.replaced(text, partial(addresses.fixed, root="../")) == text
