import contextlib
import gzip
import html
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navcore.formats.markup import parse_markup
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import parse_tasks, read_tasks
from navcore.formats.trajectories import read_trajectories
from navcore.spans import Span
from navcore.tasks import Task, check_route
from navcore.verdicts import Verdict

ROUTE = {"path_id": 7, "scan": "s", "path": ["a", "b"], "heading": 1.5}
OWN = ROUTE | {"instr_id": "x", "instruction": "बाएँ मुड़ें 🙂 and stop"}


@pytest.fixture
def read(tmp_path):
    def read(content, name="tasks.json"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return read_tasks(tmp_path / name)

    return read


def test_a_list_lines_a_bom_and_gzip_all_give_the_same_tasks(read):
    records = [OWN, OWN | {"instr_id": "y"}]
    lines = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()
    assert read(records) == read(lines) == read(b"\xef\xbb\xbf" + lines) == read(gzip.compress(lines), "t.jsonl.gz")
    first = read(records)[0]
    assert (first.instr_id, first.path_id, first.instruction) == ("x", "7", OWN["instruction"])


def test_each_dataset_gets_its_own_ids(read):
    assert [task.instr_id for task in read([ROUTE | {"instructions": ["a", "b"]}])] == ["7_0", "7_1"]
    assert [task.instr_id for task in read([ROUTE | {"instructions": ["a"], "objId": 3, "id": "7_3"}])] == ["7_3_0"]
    (rxr,) = read(ROUTE | {"instruction_id": 12, "instruction": "a", "language": "te-IN"})
    assert (rxr.instr_id, rxr.language) == ("12", "te-IN")


def test_hears_token_ranges_become_offsets(read):
    labels = {
        "id2label": {"0-1": 0, "3": 1, "5": -1},
        "id2gold_alternative": {"0-1": "turn right/go on", "5": "REMOVE"},
    }
    (task,) = read({"x": ROUTE | labels | {"instr_id": "x", "original_instr": "turn  left at stairs , door"}})
    assert task.spans == ((0, 10), (14, 20), (23, 27))
    assert task.gold == (Span(0, 10, ("turn right", "go on")), Span(23, 27, ("",)))


def test_a_select_leaves_its_original_words_and_their_suggestions():
    options = "<option value='up'>up</option><option value='selected'>selected</option>"
    options += "<option value='down' selected='selected'>down</option><option>[DELETED]<option>[None of above]"
    text, spans = parse_markup(f"go <select id='s'>{options}</select> &amp; <MARK>stop</MARK>")
    assert (text, spans) == ("go down & stop", (Span(3, 7, ("up", "selected", "")), Span(10, 14)))


def test_other_angle_brackets_are_the_instructions_own_words():
    assert parse_markup("<script>a < b &amp; c</script>") == ("<script>a < b &amp; c</script>", ())


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=5))
def test_marked_words_are_found_at_their_offsets(parts):
    text, spans = parse_markup("".join(f"{html.escape(a)}<mark>{html.escape(b)}</mark>" for a, b in parts))
    assert text == "".join(a + b for a, b in parts)
    assert [span.text(text) for span in spans] == [b for _, b in parts]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heading": 260}, "probably degrees"),
        ({"heading": "north"}, "heading should be a number"),
        ({"heading": "nan"}, "heading should be a number"),
        ({"path": []}, "path should hold"),
        ({"scan": None}, "has no scan"),
        ({"instruction": "a" * 20_001}, "the limit is 20,000"),
        ({"instruction": "<mark>open"}, "never closes"),
        ({"spans": [[0, 99]]}, "outside the instruction"),
        ({"instr_id": "first"}, "an earlier record also has the id"),
    ],
)
def test_a_bad_record_is_named_with_its_file_and_cause(read, change, cause):
    with pytest.raises(InputError, match=rf"tasks\.json: record 2 \(\w+\): .*{cause}"):
        read([OWN | {"instr_id": "first"}, OWN | change])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"[]", "no tasks"),
        (b"[{", "line 1"),
        (b"\xff\xfe[", "UTF-8"),
        (b"[" * 9999, "not valid JSON"),
        (rb'[{"instruction": "\ud83d"}]', "half of a surrogate pair"),
    ],
)
def test_an_unreadable_file_says_why(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["0", "0-1", "start", "end"]), inner),
    max_leaves=6,
)


@pytest.mark.parametrize("key", [*OWN, "spans", "gold_spans", "id2label", "language", "highlights", "verdicts"])
@given(value=anything)
def test_any_value_in_any_field_gives_a_task_or_a_message(key, value):
    with contextlib.suppress(InputError):
        (task,) = parse_tasks(OWN | {key: value})
        assert abs(task.heading) <= 6.3
        assert all(0 <= start < end <= len(task.instruction) for start, end in task.spans or ())


CSV = 'instr_id,scan,path,heading,instruction\nx,s,a b,1.5,"Go, café"\n'


@pytest.mark.parametrize(
    "text",
    [
        "Routes for May\n\nID;Scene;Route;Heading (rad);Instruction\nx;s;a > b;1,5;Go, café\n;;;;\n",
        "instr_id,scan,path,Heading (°),instruction\nx,s,\"['a', 'b']\",85.94366926962348,\"Go, café\"\n",
        "instr_id\tscan\tpath\theading\ttext\nx\ts\t a , b \t85.94366926962348°\tGo, café\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_as_people_save_it_gives_the_same_task(read, text, encoding):
    assert read(text.encode(encoding), "t.csv") == [Task("x", "x", "s", ("a", "b"), 1.5, "Go, café")]


def test_a_tables_other_columns_are_tags_and_its_faults_name_their_row(read):
    assert read(CSV.replace("\nx", ",Speaker Model\nx").replace('"\n', '",T5\n').encode(), "t.csv")[0].tags == {
        "speaker_model": "T5"
    }
    with pytest.raises(InputError, match=r"row 2 \(x\).*heading_degrees"):
        read(CSV.replace("1.5", "90").encode(), "t.csv")


def test_a_route_may_lack_text_but_text_under_another_name_is_not_dropped(read):
    assert read([ROUTE])[0].instruction == read(b"id,scan,path,heading\n7,s,a b,0", "t.csv")[0].instruction == ""
    with pytest.raises(InputError, match="if directions holds it"):
        read([ROUTE | {"directions": "Walk to the far wall."}])


def test_overlapping_gold_is_refused_unless_each_span_is_a_phrase_judged_by_itself(read):
    gold = {"gold_spans": [{"start": 0, "end": 6}, {"start": 5, "end": 9}]}
    with pytest.raises(InputError, match="overlap"):
        read([OWN | gold])
    assert len(read([OWN | gold | {"spans": [[0, 6], [5, 9]]}])[0].gold) == 2


@st.composite
def whole_tasks(draw):
    text = draw(st.sampled_from(["Go <mark>left</mark> &amp; stop", OWN["instruction"], " spaces around it "]))
    spans = st.builds(Span, st.integers(0, 4), st.integers(5, 9), st.tuples(words, st.just("")), st.floats(0, 1))
    reasons = ({"start": 0, "end": 2, "chosen": None, "candidates": [{"text": "Why", "pex": 0.5}]},)
    verdict = Verdict(draw(st.tuples(spans, spans)), 0.3, "v1", "labels", None, {"prompt": "Look"}, reasons, True)
    return Task(
        *("01", "3E5", "s", ("a b", "c"), draw(st.floats(-6, 6)), text, "hi-IN", ((0, 2),)),
        gold=draw(st.sampled_from([None, (), (Span(0, 2, ("x", "")),)])),
        highlights={"HEAR": draw(st.tuples(spans)), "quiet": ()},
        verdicts={"detector": verdict, "theirs": Verdict(error="timed out")},
        tags={"Model": draw(words)},
        **{"object_id": "12", "origin": "human", "listener_score": 0.0},
    )


@given(whole_tasks())
def test_a_written_task_reads_back_whole(task):
    assert list(parse_tasks(json.loads(json.dumps(task_record(task))))) == [task]


def test_stimuli_keep_their_gold_labels_and_each_conditions_highlights(read):
    span = {"start": 0, "end": 4, "suggestions": ["x"], "probability": 1.0}
    shown = OWN | {"role": "route", "gold": [span], "reasons": []}
    task, other = read(
        [
            shown | {"condition": "none", "highlights": []},
            shown | {"condition": "Gold", "highlights": [span | {"probability": 0.7}]},
            shown | {"condition": "B", "highlights": [], "instruction": "Another speaker's"},
        ]
    )
    assert (task.gold, task.highlights) == ((Span(0, 4, ("x",)),), {"Gold (imported)": (Span(0, 4, ("x",), 0.7),)})
    assert other.instr_id == "x (B)"


def test_trajectories_come_with_or_without_poses(tmp_path):
    records = [{"instr_id": "x", "trajectory": [["a", 0, 0], ["b", 1, 0]]}, {"instruction_id": 5, "path": ["a"]}]
    (tmp_path / "walks.json").write_text(json.dumps(records))
    assert read_trajectories(tmp_path / "walks.json") == [("x", ["a", "b"]), ("5", ["a"])]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("formats/FGR2R_sample.json", 9),
        ("formats/REVERIE_sample.json", 7),
        ("formats/RxR_sample.jsonl", 1),
        ("hear/tasks.json", 18),
        ("hear/spans_dev.json", 40),
        ("hear/speaker_candidates.json", 1540),
        ("r2r/R2R_val_unseen.json", 2349),
    ],
)
def test_real_files_give_walkable_routes_and_plain_text(real_data, real_scenes, name, count):
    tasks = read_tasks(real_data / name)
    assert len(tasks) == count
    assert all(len(check_route(task, real_scenes)) > 1 and "<" not in task.instruction for task in tasks)


def test_hears_files_keep_every_highlight_and_label(real_data):
    tasks = read_tasks(real_data / "hear/tasks.json")
    assert [sum(len(task.highlights[name]) for task in tasks) for name in ("HEAR", "HEAR (no suggestion)")] == [33, 33]
    labelled = read_tasks(real_data / "hear/spans_dev.json")
    assert (sum(len(task.spans) for task in labelled), sum(len(task.gold) for task in labelled)) == (376, 70)


def test_r2rs_test_split_is_refused_for_having_no_goals(real_data, real_scenes):
    with pytest.raises(InputError, match="only a start and no goal"):
        check_route(read_tasks(real_data / "formats/R2R_test_sample.json")[0], real_scenes)
