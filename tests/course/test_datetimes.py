import subprocess
import sys
from datetime import UTC, datetime

import pytest

from grader.course.datetimes import DateStyle, read_last_moment, read_moment, zone_named
from tests.support import ROOT

SYDNEY = zone_named("Australia/Sydney")


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-05 22:15",
        "2027-03-05T11:15:00Z",
        "2027-03-05 03:15:00.000000000 -08:00",
        "2027-03-05 12:15 Europe/Paris",
        "2027-03-05 21:15 GMT+10",
        "2027-03-05 08:15 UTC-3",
        "2027-03-05 11:15 UTC",
        "2027-03-05 22:15 AEDT",
        "2027/03/05 10:15 PM",
        "05.03.2027 22:15",
        "Friday, 5 March 2027, 10:15 PM",
        "Mar 5, 2027 at 10:15pm",
        "Freitag, 5. März 2027, 22:15",
        "vendredi 5 mars 2027, 22:15",
        "viernes, 5 de marzo de 2027, 22:15",
        "vrijdag, 5 maart 2027, 22:15",
        "пятница, 5 марта 2027, 22:15",
        "2027年03月5日 星期五 22:15",
    ],
)
def test_one_time_in_many_forms(text):
    assert read_moment(text, SYDNEY) == datetime(2027, 3, 5, 22, 15, tzinfo=SYDNEY)


@pytest.mark.parametrize("read", [read_moment, read_last_moment])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("04/05/2027", "either number may be the month"),
        ("04-05-27 10:00", "either number may be the month"),
        ("4 5 2027 10:00", "either number may be the month"),
        ("2027-03-05 10:00 AEST", "AEST is not the course's zone"),
        ("5 March 2027 10:00 EST", "EST is not the course's zone"),
        ("2027-03-05 10:00 Australia/Sidney", "Did you mean Australia/Sydney"),
        *((text, "only a number") for text in ("12", "46458.5", "1800000000", "20270305")),
        ("5 March 2027 midnight", "the start or the end of that day"),
        *(
            (text, "not a date and time")
            for text in (
                *("", "yesterday", "2 days ago", "tomorrow 10:00", "5 March 2027 evening"),
                *("10:00", "5 March 10:00"),
                *("March 2027", "2027-02-30 10:00", "2027-13-04 10:00", "2027/13/04 10:00"),
            )
        ),
    ],
)
def test_nothing_is_guessed(read, text, reason):
    with pytest.raises(ValueError, match=reason):
        read(text, SYDNEY)


@pytest.mark.parametrize(
    ("text", "day_first", "month"),
    [
        ("04/05/2027 10:00", True, 5),
        ("04/05/2027 10:00", False, 4),
        ("13/05/2027 10:00", None, 5),
        ("05/13/2027 10:00", None, 5),
        ("05/05/2027 10:00", None, 5),
        ("2027/04/05 10:00", True, 4),
    ],
)
def test_the_order_of_day_and_month(text, day_first, month):
    assert read_moment(text, style=DateStyle(day_first)).month == month


@pytest.mark.parametrize("text", ["2027-03-05", "5 March 2027", "05.03.2027"])
def test_only_a_deadline_may_leave_out_the_time(text):
    assert read_last_moment(text) == datetime(2027, 3, 5, 23, 59, 59, 999_999)
    with pytest.raises(ValueError, match="no time of day"):
        read_moment(text)


@pytest.mark.parametrize("time", ["00:00", "0:00", "12:00 AM", "12am"])
def test_the_start_of_a_day_is_a_time(time):
    assert read_moment(f"5 March 2027 {time}") == datetime(2027, 3, 5)


@pytest.mark.parametrize(("time", "second"), [("17:00", 59), ("17:00:10", 10)])
def test_a_deadline_lasts_to_the_end_of_its_minute_or_second(time, second):
    assert read_last_moment(f"2027-03-05 {time}") == datetime(2027, 3, 5, 17, 0, second, 999_999)


@pytest.mark.parametrize(("name", "hour"), [("AEDT", 15), ("AEST", 16)])
def test_an_abbreviation_settles_a_repeated_hour(name, hour):
    moment = read_moment(f"2027-04-04 02:30 {name}", SYDNEY)
    assert moment.astimezone(UTC) == datetime(2027, 4, 3, hour, 30, tzinfo=UTC)


def test_iso_dates_do_not_load_dateparser():
    program = """
import sys
from grader.course.datetimes import read_last_moment
for time in ("", " 23:59", "T23:59:00Z", " 23:59:00.123456000 -08:00", " 23:59 Europe/Paris"):
    read_last_moment("2027-03-05" + time)
assert "dateparser" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


@pytest.mark.parametrize(("other", "month"), [("2 grudnia 2027", 11), ("2 studeni 2027", 10)])
def test_a_file_has_one_language(other, month):
    text = "15 listopad 2027 10:05"
    assert read_moment(text, style=DateStyle.of([text, other])) == datetime(2027, month, 15, 10, 5)
    with pytest.raises(ValueError, match="depends on its language"):
        read_moment(text)


@pytest.mark.parametrize(("clock", "hour"), [("10:15 p. m.", 22), ("12:15\u00a0a.\u00a0m.", 0)])
def test_a_spanish_twelve_hour_clock(clock, hour):
    moment = read_moment(f"viernes, 12 de marzo de 2027, {clock}")
    assert (moment.day, moment.hour, moment.minute) == (12, hour, 15)
