"""WeChat chats as MemoTrace (WeChatMsg) saves them in CSV, with either of its two headers."""

import re
from collections.abc import Iterator
from functools import partial

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.entries import Owner, Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.tables import find_header, table_rows
from memory_pipeline.importers.parsing.times import AmbiguousDates, DateOrder, on_wall_clock, parse_time, time_or_none

_DATABASE_COLUMNS = {"type", "issender", "strcontent"}
_CHINESE_COLUMNS = {"类型", "发送人", "时间", "内容"}
_SENDER_PREFIX = re.compile(r"\Awxid_\w+:\n")  # in groups
_NOT_TEXT = Skipped("system message or media")


def recognises(file: SourceFile) -> bool:
    return find_header(file, _fits) is not None


def read(file: SourceFile) -> Iterator[Parsed]:
    header = find_header(file, _fits)
    if header is None:
        raise BadInput("it has neither of MemoTrace's headers. Export the chat as CSV again")
    rows = partial(table_rows, file, header._replace(names=[_plain(name) for name in header.names]))
    written = (row[1].get("strtime") or row[1].get("时间") for row in rows() if isinstance(row, tuple))
    order = DateOrder(file.options.date_order, lambda: written)
    for row in rows():
        if isinstance(row, Rejected):
            yield row
            continue
        said = Said(text="", place=row[0], conversation=file.path.stem)
        try:
            yield from (_database_row if "strcontent" in row[1] else _chinese_row)(row[1], said, order)
        except AmbiguousDates as error:
            raise AmbiguousDates(f"{row[0]}: {error}") from None
        except ValueError as error:
            yield Rejected(row[0], str(error))


def _database_row(row: dict[str, str], said: Said, order: DateOrder) -> Iterator[Parsed]:
    if _whole(row["type"]) != "1":
        yield _NOT_TEXT
        return
    is_owner, chat = _whole(row["issender"]).lower() in ("1", "true"), _whole(row.get("talkerid", ""))
    name = next(filter(None, (row.get(column, "").strip() for column in ("remark", "nickname", "sender"))), None)
    instant = time_or_none(row.get("createtime"))
    said.time = on_wall_clock(instant, row.get("strtime")) if instant else parse_time(row.get("strtime"), order)
    said.text = _SENDER_PREFIX.sub("", row["strcontent"])
    said.speaker = name or (None if is_owner else f"contact {chat}".strip())
    said.conversation = f"{said.conversation}/{chat}"
    said.identity = row.get("sender", "").strip() or str(is_owner)  # names and chat numbers change between backups
    if is_owner and name:
        yield Owner(name)
    yield said


def _chinese_row(row: dict[str, str], said: Said, order: DateOrder) -> Iterator[Parsed]:
    if row["类型"].strip() not in ("文本", "引用消息"):
        yield _NOT_TEXT
        return
    said.text = row["内容"].partition("\n引用：")[0] if row["类型"].strip() == "引用消息" else row["内容"]
    said.time = parse_time(row["时间"], order)
    said.speaker = said.identity = row["发送人"].strip() or row.get("昵称", "").strip() or "contact"
    id = row.get("消息id", "").strip()
    said.key = f"wechat/{id}/{said.time}" if id.isdigit() and int(id[-4:]) else None  # a spreadsheet rounds long ids
    yield said


def _fits(names: list[str]) -> int:
    columns = set(map(_plain, names))
    return columns >= _DATABASE_COLUMNS or columns >= _CHINESE_COLUMNS


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _whole(cell: str) -> str:
    """A whole number as it was before a spreadsheet saved it."""
    try:
        return str(int(float(cell.replace(",", "."))))
    except (ValueError, OverflowError):
        return cell.strip()
