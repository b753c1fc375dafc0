import io
from decimal import ROUND_FLOOR, Decimal

import numpy as np
import pytest

import evstudio
from evstudio import Events, InputError, Sensor
from evstudio.recordings.formats.text import decoder
from evstudio.recordings.reading import Ambiguous
from tests.samples import SMALL, random_events, saved

EVENTS = random_events(300, duration_us=20_000)
EPOCH_US = 1_589_163_147_368_868


def lines(pattern, events=EVENTS):
    """`s` is the time in seconds, `q` the polarity as ±1, `b` as a word, and `i` an index."""
    rows = zip(*(getattr(events, name).tolist() for name in "txyp"), strict=True)
    return "".join(
        pattern.format(t=t, s=Decimal(t) / 10**6, x=x, y=y, p=int(p), q=2 * p - 1, b=p, i=i)
        for i, (t, x, y, p) in enumerate(rows)
    )


CLEAN = "t,x,y,p\n" + lines("{t},{x},{y},{p}\n")


@pytest.fixture
def read(tmp_path):
    def read(content, **reading):
        path = tmp_path / "a.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return evstudio.open(path, **reading)

    return read


def by_savetxt(t):
    text = io.StringIO()
    np.savetxt(text, np.column_stack([t, EVENTS.x, EVENTS.y, EVENTS.p]))
    return text.getvalue()


SAVED = {
    "clean": CLEAN,
    "RPG": lines("{s:.9f} {x} {y} {p}\n"),
    "Prophesee": lines("{x},{y},{p},{t}\n"),
    "x y t p": lines("{x}\t{y}\t{t}\t{q}\n"),
    "decimal commas": "Zeit (s);X;Y;Pol\n" + lines("{s};{x};{y};{q:+}\n").replace(".", ","),
    "decimal commas and blanks": lines("{s} {x} {y} {p}\n").replace(".", ","),
    "quoted decimal commas": lines('"{s}",{x},{y},{p}\n').replace(".", ","),
    "aligned": "   t [us]    x    y  on\n" + lines("{t:12} {x:4} {y:4}  {b}  \n"),
    "all quoted": '"t","x","y","p"\n' + lines('"{t}", "{x}", "{y}", "{b}"\n').upper(),
    "any order": "Polarity,Y,TimeStamp,X\n" + lines("{p},{y},{t},{x}\n"),
    "a comment as header": "# a, b\n# columns: y x time_s p\n" + lines("{y} {x} {s} {p}\n"),
    "a line of units": "t,x,y,p\nms,px,px,\n" + lines("{t}e-3,{x},{y},{p}\n"),
    "nanoseconds": "t_ns,x,y,p\n" + lines("{t}499,{x},{y},{p}\n"),
    "pandas": ",t,x,y,p\n" + lines("{i},{t},{x}.0,{y}.0,{b}\n"),
    "pandas without names": ",0,1,2,3\n" + lines("{i},{x},{y},{t},{p}\n"),
    "a column of notes": "t,note,x,y,p\n" + lines('{t},"a, ""b"", c",{x},{y},{p}\n'),
    "a title": "Run 3, left camera,,\n,,,\n" + CLEAN,
    "a title of four words": "Events of run three\n" + lines("{t} {x} {y} {p}\n"),
    "comments": "% made today\n" + lines("{t} {x} {y} {p} # {i}\n# more\n"),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n,,,\n \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "no last newline": CLEAN.rstrip(),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "an old µ": CLEAN.replace("t,", "t (µs),", 1).encode("cp1252"),
    "old Macs": CLEAN.replace("\n", "\r"),
    "UTF-16": ("Événements\n" + CLEAN).replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "savetxt in seconds": by_savetxt(EVENTS.t / 1e6),
    "savetxt in microseconds": by_savetxt(EVENTS.t),
}


@pytest.mark.parametrize("piece_bytes", [2**20, 900])
@pytest.mark.parametrize("how", SAVED)
def test_text_as_people_save_it(how, piece_bytes, read, monkeypatch):
    monkeypatch.setattr(decoder, "PIECE_BYTES", piece_bytes)
    reading = {"columns": "t,x,y,p"} if how == "decimal commas" else {}
    recording = read(SAVED[how], **reading)
    assert recording.events() == EVENTS
    assert not recording.warnings


@pytest.mark.parametrize("heading", ["64 48\n", "%geometry:64,48\n", "t,x@64,y@48,on\n"])
def test_a_stated_size(heading, read):
    recording = read(heading + lines("{t},{x},{y},{p}\n"))
    assert (recording.sensor, recording.events()) == (Sensor(64, 48), EVENTS)


@pytest.mark.parametrize("pattern", ["{:.6f}", "{:.7f}", "{:.9f}", "{:.12f}", "{:.18e}"])
def test_dates_in_seconds_are_exact(pattern, read):
    steps = np.random.default_rng(0).integers(0, 10**5, 2000).cumsum().tolist()
    texts = [pattern.format(Decimal(EPOCH_US * 1000 + step) / 10**9) for step in steps]
    half_up = [(Decimal(t) * 10**6 + Decimal("0.5")).to_integral(ROUND_FLOOR) for t in texts]
    assert read("".join(f"{t} 3 4 1\n" for t in texts)).events().t.tolist() == half_up


def test_dates_in_nanoseconds_are_exact(read):
    events = random_events(300, start=EPOCH_US)
    assert read(lines("{t}499,{x},{y},{p}\n", events)).events() == events


@pytest.mark.parametrize("start", [0, -5_000, EPOCH_US])
def test_what_is_written_is_plain_and_reads_back(start, tmp_path):
    events = random_events(100_000, start=start)
    evstudio.convert(saved(events, tmp_path / "a.aedat4"), path := tmp_path / "a.csv")
    assert path.read_text() == "t,x,y,p\n" + lines("{t},{x},{y},{p}\n", events)
    recording = evstudio.open(path)
    assert (recording.events(), recording.sensor) == (events, SMALL)


def test_a_header_alone_is_no_events(read):
    assert read("t,x,y,p\n").events() == read("t,x,y,p").events() == Events.empty(SMALL)


def test_milliseconds_are_asked_about(read):
    text = lines("{t}e-3 {x} {y} {p}\n")
    with pytest.raises(Ambiguous, match="--time-unit"):
        read(text)
    assert read(text, time_unit="ms").events() == EVENTS


@pytest.mark.parametrize("line", ["1,2,3", "1,2,x,1", "1,2,3,1,5", "1.2.3,2,3,1", "1,,3,1", "\0"])
def test_a_bad_line_is_named_and_left_out(line, read, monkeypatch):
    monkeypatch.setattr(decoder, "PIECE_BYTES", 900)
    rows = CLEAN.splitlines()
    recording = read("\n".join([*rows[:200], line, *rows[200:]]))
    assert recording.events() == EVENTS
    assert "line 201:" in recording.warnings[0]


@pytest.mark.parametrize("line", ["1000000,2,3", "1000O00,2", "1OOOOOO,2,3,1", "1000,2,3,#N/A"])
def test_a_bad_first_line_is_not_taken_for_a_title(line, read):
    recording = read(CLEAN.replace("\n", f"\n{line}\n", 1))
    assert recording.events() == EVENTS
    assert "line 2:" in recording.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "2000000,-1,3,1\n", "x = -1 in line 302"),
        (CLEAN + "2000000,1,3.5,1\n", "y = 3.5 in line 302"),
        (CLEAN + "2000000,1,3,7\n", "p = 7 in line 302"),
        (CLEAN + "1e300,1,3,1\n", "t = 1e.300 in line 302"),
        (CLEAN + lines("{t};{x};{y};{p}\n"), "many lines that are not events.*line 302"),
        (CLEAN + "7" * 2**21, "characters in line 302"),
        ("Dear diary,\nnothing happened.\n", "does not hold events"),
        ("class,start,end\n1,53036986,59508469\n", "no column for t or x or y or p, only class"),
        ("t,x,y,w,h,score\n1,2,3,4,5,0.5\n", "no column for p"),
        (lines("{s} 0.5 1.5 9.8 0.1 0.2 0.3\n"), "7 columns do not look like"),
        (np.random.default_rng(0).bytes(5000), "does not hold events"),
    ],
    ids=range(11),
)
def test_refusals(content, message, read):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read(content)


def test_real_labels_are_not_events(real_recording):
    with pytest.raises(InputError, match="does not hold events"):
        evstudio.open(real_recording("gesture-labels.csv"))


@pytest.mark.parametrize("padding", ["", "\0" * 5000], ids=["cut", "padded"])
@pytest.mark.parametrize("pattern", ["{s} {x} {y} {q}\n", "{x},{y},{p},{t}\r\n"])
def test_a_cut_anywhere_gives_the_whole_lines(pattern, padding, read):
    text = lines(pattern)
    for cut in range(len(text) - 60, len(text)):
        recording = read(text[:cut] + padding)
        at_line_end = text[cut] in "\r\n" or text[cut - 1] == "\n"
        assert recording.events() == EVENTS[: text[:cut].count("\n") + (text[cut] in "\r\n")]
        assert bool(recording.warnings) == bool(padding or not at_line_end)


def test_random_damage_is_read_or_refused(read):
    rng, outcomes = np.random.default_rng(0), set()
    for text in [text for text in SAVED.values() if isinstance(text, str)] * 8:
        data = np.frombuffer(text.encode()[:1500], np.uint8).copy()
        data[rng.integers(0, len(data), 4)] = rng.choice(list(b'"\n\r\0,; e-.#9\xff'), 4)
        try:
            recording = read(data.tobytes())
            outcomes.add(len(recording.events()) == recording.count <= len(EVENTS))
        except InputError as error:
            outcomes.add(str(error)[:5])
    assert outcomes == {True, "a.csv"}


def test_a_spreadsheets_error_is_not_taken_for_a_comment(read):
    recording = read(CLEAN + "# The end.\n#DIV/0!,1,2,1\n")
    assert recording.events() == EVENTS
    assert "#DIV/0!" in recording.warnings[0]


def test_a_thousands_separator_is_not_taken_for_a_decimal_comma(read):
    events = random_events(60, start=886_000, duration_us=500)
    text = lines('"{t:,}",{x},{y},{p}\n', events)
    with pytest.raises(Ambiguous, match="--time-unit"):
        read(text)
    assert read(text, time_unit="ms").events() == events
