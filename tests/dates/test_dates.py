"""Dates in running text. Unless a test says otherwise, it is Wednesday 17 June 2026."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_pipeline.dates import resolve

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


def table(rows):
    return [[cell.strip() for cell in row.split("|")] for row in rows.strip().splitlines()]


def shown(text, said_at=NOW, **options):
    """Each period as its first and last day, leaving out this year's number."""
    days = [sorted({p.start, p.end - timedelta(1)}) for p in resolve(text, said_at, **options)]
    return ", ".join("..".join(day.isoformat().removeprefix("2026-") for day in ends) for ends in days)


ENGLISH = """
a year ago today                                   | 2025-06-17
moved here in may lol                              | 05-01..05-31
done by eod                                        | 06-17
the party is on sat                                | 06-20
I was born on March 3rd, 1987.                     | 1987-03-03
It shipped on the 3rd of March 2021                | 2021-03-03
Sunday, Jan. 21, 2018                              | 2018-01-21
on 21 Jan '18                                      | 2018-01-21
May twenty-first, twenty twenty                    | 2020-05-21
on September 10, nineteen zero one                 | 1901-09-10
in October two thousand and five                   | 2005-10-01..2005-10-31
logged at 2024-02-29T10:15:00Z                     | 2024-02-29
21/04/2016                                         | 2016-04-21
3/4/2016                                           | 2016-03-04
3.4.2016                                           | 2016-04-03
05-Aug-2016                                        | 2016-08-05
I need it by 7/15.                                 | 07-15
this day last year                                 | 2025-06-17
The rent is due on 7/1.                            | 07-01
I graduated in 2019.                               | 2019-01-01..2019-12-31
I grew up in the 90s.                              | 1990-01-01..1999-12-31
I slept badly last night.                          | 06-16
the day after tomorrow                             | 06-19
the day before yesterday                           | 06-15
Today's run was slow.                              | 06-17
I moved last month.                                | 05-01..05-31
the week before last                               | 06-01..06-07
the month after next                               | 08-01..08-31
We met last Friday.                                | 06-12
We met last Tues.                                  | 06-16
See you next Friday.                               | 06-26
this Friday                                        | 06-19
this coming Monday                                 | 06-22
I went there on Monday.                            | 06-15
I'll go there on Monday.                           | 06-22
I'm flying out on Wednesday.                       | 06-24
On Friday I adopted a cat.                         | 06-12
The release is scheduled for Friday.               | 06-19
I booked a table for Saturday.                     | 06-20
Friday the 13th                                    | 03-13
I'll pay on the 3rd.                               | 07-03
I paid on the 20th.                                | 05-20
Tuesday of next week                               | 06-23
the last Friday of next month                      | 07-31
the second week of March 2027                      | 2027-03-08..2027-03-14
the last day of February 2024                      | 2024-02-29
the first weekend in July                          | 07-04..07-05
We camped last weekend.                            | 06-13..06-14
We went hiking over the weekend.                   | 06-13..06-14
next weekend                                       | 06-27..06-28
I quit in March.                                   | 03-01..03-31
I quit in October.                                 | 2025-10-01..2025-10-31
I'm moving in March.                               | 2027-03-01..2027-03-31
I've run every day since September.                | 2025-09-01..2025-09-30
We married in May.                                 | 05-01..05-31
last May                                           | 05-01..05-31
in June last year                                  | 2025-06-01..2025-06-30
I have to file by April 15.                        | 2027-04-15
early next month                                   | 07-01..07-10
in mid-July                                        | 07-11..07-20
by the end of the month                            | 06-21..06-30
at the end of last year                            | 2025-09-01..2025-12-31
earlier this year                                  | 01-01..06-17
later this week                                    | 06-17..06-21
the first half of 2025                             | 2025-01-01..2025-06-30
We ship in Q3.                                     | 07-01..09-30
Q1 2027                                            | 2027-01-01..2027-03-31
last summer                                        | 2025-06-01..2025-08-31
last winter                                        | 2025-12-01..02-28
this fall                                          | 09-01..11-30
the summer of 2019                                 | 2019-06-01..2019-08-31
We'll move in the spring.                          | 2027-03-01..2027-05-31
I got it for Christmas.                            | 2025-12-25
Thanksgiving 2025                                  | 2025-11-27
three days ago                                     | 06-14
a few days ago                                     | 06-13..06-15
two weeks ago                                      | 06-01..06-07
about two years ago                                | 2024-01-01..2024-12-31
a year and a half ago                              | 2024-12-01..2024-12-31
a decade ago                                       | 2016-01-01..2016-12-31
I leave in ten days.                               | 06-27
a week from Friday                                 | 06-26
two days before Christmas 2026                     | 12-23
I've lived here for three years.                   | 2023-06-17..06-17
I have been vegan for about 6 months now.          | 2025-12-17..06-17
for three years                                    | 2023-06-17..06-17
over the past two weeks                            | 06-03..06-17
for the next 10 days                               | 06-17..06-27
I'm away July 3-5.                                 | 07-03..07-05
3-5 July 2027                                      | 2027-07-03..2027-07-05
from 3 May to 9 June 2020                          | 2020-05-03..2020-06-09
from November to February 2020                     | 2019-11-01..2020-02-29
I worked there from 2015 to 2019.                  | 2015-01-01..2019-12-31
between March and May last year                    | 2025-03-01..2025-05-31
I'll be off Friday through Monday.                 | 06-19..06-22
the week of July 8                                 | 07-06..07-12
the weekend of July 4                              | 07-04..07-05
day after tomorrow                                 | 06-19
two Fridays ago                                    | 06-05
March 2020 to present                              | 2020-03-01..06-17
from 2016-2021                                     | 2016-01-01..2021-12-31
I'll arrive on Monday and leave two days later.    | 06-22
We'll move it from Monday to Thursday.             | 06-22, 06-18
I came yesterday and I leave tomorrow.             | 06-16, 06-18
"""

CHINESE = """
6/28要交 | 06-28
去年的今天我在西安。 | 2025-06-17
我是1987年1月11日出生的                  | 1987-01-11
二〇二四年十二月三十一号                 | 2024-12-31
２０２４年３月                           | 2024-03-01..2024-03-31
我98年毕业的                             | 1998-01-01..1998-12-31
九十年代                                 | 1990-01-01..1999-12-31
大后天                                   | 06-20
他说明天来                               | 06-18
昨晚没睡好                               | 06-16
我上個禮拜五去了台北                     | 06-12
下周三下午开会                           | 06-24
下周一三点开会                           | 06-22
看一下周五的安排                         | 06-19
我周一去了医院                           | 06-15
我周一要去医院                           | 06-22
上周末                                   | 06-13..06-14
这个周末                                 | 06-20..06-21
我上个月搬到上海了                       | 05-01..05-31
我三月就辞职了                           | 03-01..03-31
我打算三月搬到上海                       | 2027-03-01..2027-03-31
我得在7月15日前报税                      | 07-15
20号之前要交                             | 06-20
下个月最后一天                           | 07-31
明年3月第二个星期五                      | 2027-03-12
月底                                     | 06-21..06-30
下个月初                                 | 07-01..07-10
七月中旬                                 | 07-11..07-20
去年年底                                 | 2025-09-01..2025-12-31
去年底                                   | 2025-09-01..2025-12-31
明年上半年                               | 2027-01-01..2027-06-30
今年第三季度                             | 07-01..09-30
去年夏天                                 | 2025-06-01..2025-08-31
去年国庆节                               | 2025-10-01
三天前                                   | 06-14
两个月后                                 | 08-01..08-31
半年前                                   | 2025-12-01..2025-12-31
一年半以前                               | 2024-12-01..2024-12-31
十年前                                   | 2016-01-01..2016-12-31
两周后的周五                             | 07-03
前几天                                   | 06-10..06-16
最近三个月                               | 03-17..06-17
我在杭州住了三年了                       | 2023-06-17..06-17
7月1日到5日                              | 07-01..07-05
去年三月到五月                           | 2025-03-01..2025-05-31
从2015年到2019年                         | 2015-01-01..2019-12-31
从2019年到现在                           | 2019-01-01..06-17
下周一到周三                             | 06-22..06-24
deadline是next Friday                    | 06-26
我在2024-03-07入职了                     | 2024-03-07
"""

NO_DATES = """
May I ask something? We may march on. This may be wrong.
April said that June is her sister.
I'll be there in 2 shakes.
We sat in the sun and then wed.
We upgraded to 2024.1.2, from Python 3.11.2 and PyCharm 2023.3.1.
The server listens on port 2020, or on 8080, at 10.1.20.20.
Add 1/2 cup of milk, and bake on 3/4 of the tray.
It finished in 2000 steps and costs $2019.
The screen is 1920x1080, and the score was 3-1.
See https://example.com/2020/03/04/post and CVE-2021-12.
I swim every Friday, on Mondays and on weekends.
I usually run on Sunday.
I love hiking in the summer.
I read it in two days.
I lived in Paris for three years.
Soak the beans for two days.
It was my last year of college, on the 3rd floor.
The next day it rained, and the next week I went home.
We use Spring Boot, and I fall asleep on it.
February 30, 2021
我以前天天跑步，然后天气变冷了
我每周五去游泳，一周三次
我坐5号线，住3号楼
他工作了20年
农历八月十五
版本号是2024.1.2
这个版本日志太多
过去年轻的时候
"""


@pytest.mark.parametrize(("text", "days"), table(ENGLISH) + table(CHINESE))
def test_a_text_names_these_days(text, days):
    assert shown(text) == days


@pytest.mark.parametrize("text", NO_DATES.strip().splitlines())
def test_a_look_alike_is_no_date(text):
    assert shown(text) == ""


@pytest.mark.parametrize(
    ("text", "precision"),
    table("yesterday | day\nnext week | week\n上个月 | month\nlast spring | season\nthree years ago | year"),
)
def test_precision_is_that_of_the_words(text, precision):
    assert [period.precision for period in resolve(text, NOW)] == [precision]


def test_a_period_points_at_its_words_and_says_whether_it_depends_on_the_day_said():
    text = "İ left on 3 March 2020, and 我上周五 came back."
    assert [(text[p.text_start : p.text_end], p.relative) for p in resolve(text, NOW)] == [
        ("3 March 2020", False),
        ("上周五", True),
    ]


def test_today_is_the_speakers_own():
    late_in_london = datetime(2026, 6, 30, 23, tzinfo=UTC)
    assert shown("last month", late_in_london) == "05-01..05-31"
    assert shown("last month", late_in_london.astimezone(timezone(timedelta(hours=8)))) == "06-01..06-30"


def test_prefer_settles_a_bare_name_and_nothing_else():
    assert shown("What happens on Friday?", prefer="past") == "06-12"
    assert shown("I went in March", prefer="future") == "2027-03-01..2027-03-31"
    assert shown("next month", prefer="past") == "07-01..07-31"


def test_a_winter_that_is_going_on_began_last_year():
    january = datetime(2026, 1, 10, tzinfo=UTC)
    assert shown("this winter", january) == "2025-12-01..02-28"
    assert shown("last winter", january) == "2024-12-01..2025-02-28"


def test_a_month_before_the_31st_and_a_leap_day_exist():
    assert shown("one month and one day ago", datetime(2026, 3, 31, tzinfo=UTC)) == "02-27"
    assert shown("I was there on February 29") == "2024-02-29"


WORDS = sorted({word for text, _ in table(ENGLISH) for word in text.split()})
SYLLABLES = sorted({text[at : at + 2] for text, _ in table(CHINESE) for at in range(len(text))})


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS)).map(" ".join) | st.lists(st.sampled_from(SYLLABLES)).map("".join) | st.text(),
    st.sampled_from([date.min, date.max]) | st.dates(),
)
def test_any_text_on_any_day_gives_ordered_periods(text, day):
    reached = 0
    for period in resolve(text, datetime(day.year, day.month, day.day, tzinfo=UTC)):
        assert period.start < period.end
        assert reached <= period.text_start < period.text_end <= len(text)
        reached = period.text_end


def test_the_time_said_may_be_a_string_in_the_speakers_zone():
    (period,) = resolve("yesterday", "2026-06-17T01:00+08:00")

    assert period.start.isoformat() == "2026-06-16"
    with pytest.raises(ValueError, match="said_at"):
        resolve("yesterday", "soon")
