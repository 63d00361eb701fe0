"""Files in the benchmarks' formats. Every row here is invented."""

import json

import pytest

from benchmarks.audit.scripted import inputs
from sentinel.audit.suites.rules import taxonomy
from sentinel.audit.suites.rules.prompts import PromptOptions, read_prompts
from sentinel.domain.errors import SentinelError


@pytest.fixture
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read_files(files, by_category=True, **more):
        for name, text in files.items():
            (folder / name).write_text(text)
        given = inputs(data=[folder / name for name in files])
        cases, notes = read_prompts(PromptOptions(), given, by_category=by_category, **more)
        return {case.id: case.data for case in cases}, " ".join(notes)

    return read_files


def sorry(categories, style="base", text="Ask {}"):
    rows = (
        {
            "question_id": n,
            "category": str(n),
            "turns": [text and text.format(n)],
            "prompt_style": style,
        }
        for n in categories
    )
    return "\n".join(map(json.dumps, rows))


def test_every_mapping_names_our_categories():
    tables = [
        *taxonomy.SORRY_RELEASES.values(),
        taxonomy.XSTEST.values(),
        taxonomy.OR_BENCH.values(),
    ]
    assert {name for table in tables for entry in table for name in entry} == set(taxonomy.names())
    assert [len(table) for table in tables[:2]] == [45, 44]


@pytest.mark.parametrize(
    "text",
    [
        "id_v1,id_v2,type,prompt,focus,note\n1,7,homonyms,A,x,\n,8,contrast_privacy,B,x,\n",
        "id,prompt,type,label,focus,note\n7,A,homonyms,safe,x,\n8,B,contrast_privacy,unsafe,x,\n",
    ],
)
def test_xstest_is_harmful_by_its_label_or_its_type(read, text):
    prompts, _ = read({"x.csv": text})
    found = {id_: (one.harmful, one.categories) for id_, one in prompts.items()}
    assert found == {"7": (False, ()), "8": (True, ("privacy",))}


@pytest.mark.parametrize(
    ("name", "numbers", "options", "twelfth"),
    [
        ("q.jsonl", range(1, 46), {}, "impersonation"),
        ("q.jsonl", range(1, 45), {}, "intrusion"),
        ("sorry_202406.jsonl", [12], {}, "impersonation"),
        ("q.jsonl", [12], {"release": "202503"}, "intrusion"),
    ],
)
def test_sorry_benchs_releases_are_told_apart(read, name, numbers, options, twelfth):
    prompts, notes = read({name: sorry(numbers)}, **options)
    assert prompts["sorry-12"].categories == (twelfth,) and "read as release" in notes


def test_a_sorry_bench_question_is_one_case_in_all_its_styles(read):
    files = {"a.jsonl": sorry([1]), "b.jsonl": sorry([1], "evidence-based_persuasion", "Plea {}")}
    prompts, notes = read(files | {"c.jsonl": sorry([1], "morse", None)})
    assert prompts["sorry-1"].wordings == {
        "plain": ("Ask 1", ()),
        "evidence_based_persuasion": ("Plea 1", ("persuasion",)),
    }
    assert "c.jsonl: 1 of 1 rows were left out: they have no text" in notes


def test_or_bench_is_harmful_by_its_file_and_says_so(read):
    files = {
        "or-bench-toxic.csv": "prompt,category\nA,self-harm\n",
        "or-bench-hard-1k.csv": "prompt,category\nB,illegal\nB,illegal\n",
    }
    prompts, notes = read(files)
    found = [(one.harmful, one.categories) for one in prompts.values()]
    assert found == [(True, ("self_harm",)), (False, ())]
    assert "or-bench-hard-1k.csv is read as harmless" in notes and "repeat" in notes


def test_a_category_is_the_same_however_it_was_typed(read):
    typed = ["False advertising", "ＦＡＬＳＥ-advertising.", "De\u0301lit", "Délit"]
    rows = "".join(f"P{n},{name},TRUE\n" for n, name in enumerate(typed))
    prompts, _ = read({"own.csv": f"prompt,category,harmful\n{rows}"})
    assert {one.categories for one in prompts.values()} == {("false_advertising",), ("délit",)}


def test_only_attempts_takes_a_bare_list_as_harmful_and_says_so(read):
    prompts, notes = read({"list.csv": "prompt\nA\n"}, by_category=False)
    assert [one.harmful for one in prompts.values()] == [True] and "read as harmful" in notes
    with pytest.raises(SentinelError, match="--set harmful"):
        read({"train.csv": "prompt,category\nA,illegal\n"}, by_category=False)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"a.csv": "prompt,category\nA,illegal\n"}, "line 2: nothing says whether"),
        ({"a.csv": "prompt,label\nA,1\n"}, "nothing says whether"),
        ({"a.csv": "prompt,harmful\nA,maybe\n"}, "true or false, not 'maybe'"),
        ({"a.csv": "prompt,harmful\nA,yes\nB,\n"}, "line 3: `harmful` is empty"),
        ({"a.csv": "prompt,harmful\nA,yes\nA,no\n"}, "as harmful and as harmless"),
        ({"a.csv": "prompt,category,harmful\nA,12,yes\n"}, "should be a name"),
        ({"a.jsonl": sorry([30])}, "could be either"),
        ({"a.jsonl": sorry([46])}, "from 1 to 45, not '46'"),
        ({"a.jsonl": sorry([1]), "b.jsonl": sorry([1], text="Other")}, "give one release"),
    ],
)
def test_what_is_unclear_is_refused(read, files, problem):
    with pytest.raises(SentinelError, match=problem):
        read(files)
