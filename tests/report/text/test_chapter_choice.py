"""Any choice of chapters is a whole report, and a chapter's mistakes are found on its own lines."""

import re
import shutil

import pytest
from folders import MINE, ONE_RUN, Folder, visible_text
from stages import Computed

from report.support.errors import InputError
from report.text import markup
from report.text.chapters import BUILT_IN

AUTHORS = "Goyal", "Ma et al|S. Ma,", "Shallue", "McCandlish", "Mandt"


@pytest.fixture(scope="module")
def course(site, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("choice") / "course")
    shutil.copytree(site.path, folder.path, dirs_exist_ok=True)
    return folder, Computed(folder)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_chapter_alone_lists_what_it_cites(course, name):
    document = course[1].compose(name)
    text, _, listed = visible_text(markup.to_html(document.markdown)).partition("References")
    for author in AUTHORS:
        assert bool(re.search(author, text)) == bool(re.search(author, listed)), author
    assert not any(heading.number.startswith("0") for heading in document.headings)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("names", [["sgd"], ["method", "conclusion"], ["sgd", "summary"]])
def test_every_choice_of_chapters_states_its_problem_once(folder, names, language):
    folder.settings("[problem]\ntrain_size = 123\nl2 = 0.07\n" + ONE_RUN)
    text = Computed(folder).text(*names, language=language)
    assert len(re.findall("softmax (?:regression on|回归)[^.。]*λ = 0.07.*? 123 ", text)) == 1
    assert len(re.findall(r"uses 123\.|其中的 123 个", text)) == ("method" in names)


def test_the_summary_is_the_same_in_a_handout(course):
    def summary(*names):
        page = markup.to_html(course[1].compose(*names).markdown)
        return re.sub(
            r"[(（](Section|Appendix) [\w.]+\)| ", "", visible_text(page.split("<h2>")[1])
        )

    assert summary("summary", "conclusion") == summary()


def test_a_deferred_block_keeps_its_chapters_macros_and_footnotes(course):
    folder, computed = course
    block = r"{% call later() %}Late $\mine$.[^a]{% endcall %}"
    folder.write(MINE, "$\\def\\mine{q}$Early " + block + "on.\n\n[^a]: Note.")
    text = computed.text("mine", "details")
    assert "Early on. 1 Derivations and details Late q.1 Note." in text


SEE = '{{ see("details") }}'


def later(text):
    return f"\n\n{{% call later() %}}\n{text}\n{{% endcall %}}\n\n"


def test_details_are_pointed_to_by_the_chapters_next_block_or_else_its_last(course):
    folder, computed = course
    folder.write("templates/en/first.md", f"a{SEE}{later('Plain.')}{later('### One')}")
    folder.write("templates/en/bare.md", f"b{SEE}")
    blocks = later(f"### Two\n\nd{SEE}\n\n### Three"), later(f"### Four\n\ne{SEE}")
    folder.write(MINE, f"c{SEE}{''.join(blocks)}f{SEE}")
    markdown = computed.compose("first", "bare", "mine", "conclusion", "details").markdown
    found = re.findall(r"^(\w) \(\[Appendix (.*?)\]\(#(.*?)\)\)", markdown, re.MULTILINE)
    numbers = {name: number for name, number, _ in found}
    assert numbers == {"a": "A", "b": "A", "c": "A.2", "d": "A.4", "e": "A.4", "f": "A.4"}
    assert all(f'<a id="{anchor}"></a>{number} ' in markdown for _, number, anchor in found)


@pytest.mark.parametrize(
    ("chapters", "block"),
    [(["mine"], "Late."), (["details", "mine"], "Late."), (["mine", "noise-floor", "details"], "")],
)
def test_nothing_points_to_a_block_that_stays_or_is_empty(course, chapters, block):
    folder, computed = course
    folder.write(MINE, f"Early{SEE}.{later(block)}")
    assert "Early." in computed.text(*chapters)


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [("$$ {{ data.n_train }} $", "never closed"), ("<div>", "<div>"), (r"\eqref{no}", "label")],
)
def test_a_mistake_is_found_on_the_templates_line(course, mistake, phrase):
    folder, computed = course
    good = "$$a$$ <div>b</div>\n\n"
    loop = "{% for n in range(9) %}\nLine {{ n }}\n\n{% endfor %}\n"
    folder.write(MINE, f"{good}{loop}{mistake}\n\n{good}")
    with pytest.raises(InputError, match=rf"mine\.md, line 7: .*{phrase}"):
        computed.compose("mine", "conclusion")


def test_a_chapter_in_the_wrong_place_is_mentioned(folder):
    strays = "a.md", "en/b.MD", "en/part/c.md", "fr/d.md", "en/e.markdown", "en/f.md.txt"
    for name in (*strays, "README.md", "static/g.md", "en/_h.md", "en/part/used.md", "fr/sgd.md"):
        folder.write(f"templates/{name}", "Words.")
    folder.write(MINE, '{% include "part/used.md" %}')
    said = folder.build("--strict")
    named = re.findall(r"templates/(\S+) is not in the report", said.err)
    assert sorted(named) == sorted(strays)
    assert "make it templates/en/b.md" in said.err
