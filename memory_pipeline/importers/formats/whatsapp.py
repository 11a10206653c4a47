"""A WhatsApp chat exported as text, from Android or iOS, in any locale."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import PurePath

from memory_pipeline.errors import BadInput
from memory_pipeline.importers import limits
from memory_pipeline.importers.entries import Owner, Parsed, Rejected, Said, Skipped
from memory_pipeline.importers.files import SourceFile
from memory_pipeline.importers.parsing.times import AmbiguousDates, DateOrder, parse_time
from memory_pipeline.schema.enums import Origin, Source
from memory_pipeline.text import languages

_MARK = "\u200e"  # iOS puts it before whatever the app wrote itself
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_NAMED_DATE = r"(?:\d\d?[ -][A-Za-z]{3}[ -]|[A-Z][a-z]{2} \d\d?, )\d{4}"
_DATE = rf"(?:\d{{1,4}}\u200f?[./年-] ?\d\d?\u200f?[./月-] ?\d{{1,4}}|{_NAMED_DATE})"
_CLOCK = r"\d\d?(?:[:.]|\sh\s)\d\d(?:[:.]\d\d)?"
_WORDS = r"[^\[\]\d:]{0,20}?"  # commas, AM, 下午
_STAMP = rf"(?P<stamp>{_DATE}{_WORDS}(?<!\d){_CLOCK}{_WORDS}|[^\W\d]{{0,2}}{_CLOCK}{_WORDS}(?<!\d){_DATE})"
# iOS, Android, WhatsApp Viewer, and iOS before 2018. A file keeps to one, so a line in another style was pasted.
_STYLES = [
    re.compile(rf"[\u200e\u200f\ufeff\s]{{0,8}}{style}(?P<rest>.*)")
    for style in (rf"\[\u200f?{_STAMP}\]:?\s?", rf"{_STAMP}\s[-–](?:\s|$)", rf"{_STAMP}; ", rf"{_STAMP}: ")
]
_SENDER = re.compile(r"(.{1,100}?)(?::\s|：|:(?![\w/]))")
_QUOTATION_MARKS = re.compile('["“”„«»「」]')
# A file's name with "(file attached)" in the phone's language, and not an address with a remark after it.
_EXTENSION = "jpe?g|png|webp|gif|heic|mp[34]|m4a|mov|opus|ogg|wav|pdf|docx?|xlsx?|pptx?|txt|csv|zip|rar|apk|vcf|epub"
_FILE = rf"(?:\u200e[^\n]{{1,200}}\.\w{{2,5}}|[^\n]{{0,200}}(?:-WA\d+\.\w*|\.(?i:{_EXTENSION})))"
_ATTACHED = re.compile(rf"(?:\u200e?<(?!3)[^<>\n]{{3,200}}>|{_FILE} ?[(（][^\n\d()（）]{{2,30}}[)）])(?:\n|$)")
_CAPTIONED = re.compile(r"<[^<>\n:]{2,20}: ?\d+-[^<>\n]{1,200}>\Z")  # where a copy has lost the mark before it
_DOCUMENT = re.compile(r"\.\w{2,5}(?: •[^\n]{0,30})?$")
_FIRST_LINES = 6
_NOT_TYPED = Skipped("system message or media")


def recognises(file: SourceFile) -> bool:
    if file.suffix in (".csv", ".tsv"):  # a row that starts with a time can look like a line of a chat
        return False
    style = _style(file)
    headers = filter(None, map(style.match, file.head.split("\n"))) if style else ()
    return ("WhatsApp" in str(file.path) and bool(style)) or any(_sender_and_text(h["rest"]) for h in headers)


def read(file: SourceFile) -> Iterator[Parsed]:
    style = _style(file)
    if style is None:
        raise BadInput("it doesn't start with a date and a time, as a WhatsApp chat does. Export the chat again")
    stamps = (header["stamp"] for _, line in file.lines() if (header := style.match(line)))
    order = DateOrder(file.options.date_order, lambda: stamps, chronological=True)
    conversation = _chat_name(file.path)
    for number, stamp, body in _messages(file, style):
        sender, text = _sender_and_text(body) or ("", "")
        if not sender or not (text := _typed(text)):
            yield _NOT_TYPED
            continue
        place = f"line {number}"
        try:
            time = parse_time(stamp, order)
        except AmbiguousDates as error:
            raise AmbiguousDates(f"{place}: {error}") from None
        except ValueError:
            yield Rejected(place, "its date or time can't be read. Correct it, or export the chat again")
            continue
        said = Said(text=text, place=place, time=time, conversation=conversation, speaker=sender, identity=sender)
        if forward := _words("forwarded").match(text):
            said.text, said.speaker = text[forward.end() :].strip(), None
            said.role, said.origin = Source.EXTERNAL, Origin.FORWARD
        elif _words("assistants").fullmatch(sender):
            said.role = Source.ASSISTANT
        elif _words("oneself").fullmatch(sender):
            yield Owner(sender)
        yield said


def _style(file: SourceFile) -> re.Pattern[str] | None:
    lines = islice(filter(str.strip, file.head.split("\n", 100)), 1 if file.suffix == ".md" else _FIRST_LINES)
    return next((style for line in lines for style in _STYLES if style.match(line)), None)


def _messages(file: SourceFile, style: re.Pattern[str]) -> Iterator[tuple[int, str, str]]:
    """Each message's first line number, its stamp, and all that follows the stamp."""
    held: list[str] = []
    start, stamp, size = 0, "", 0
    for number, line in file.lines():
        if header := style.match(line):
            if stamp:
                yield start, stamp, "\n".join(held)
            start, stamp, held, size = number, header["stamp"], [header["rest"].rstrip()], 0
        elif not stamp and line.strip():
            yield number, "", ""  # a title, which is counted as a notice
        elif size <= limits.MESSAGE_CHARACTERS:
            held.append(line.rstrip())
            size += len(line) + 1
    if stamp:
        yield start, stamp, "\n".join(held)


def _sender_and_text(body: str) -> tuple[str, str] | None:
    found = _SENDER.match(body)
    # In a notice, a colon can only be part of a quoted group name.
    if not found or len(_QUOTATION_MARKS.findall(found[1])) % 2 or _words("notices").search(found[1]):
        return None
    return " ".join(_INVISIBLE.sub("", found[1]).lstrip("~").split()), body[found.end() :]


def _typed(text: str) -> str:
    """What the sender typed: all of a message, a caption, or nothing."""
    text = _words("edited").sub("", text.strip()).rstrip(f"{_MARK} ")
    if attached := _ATTACHED.match(text):
        text = text[attached.end() :]
    elif _MARK not in text and (attached := _CAPTIONED.search(text)):
        caption = text[: attached.start()].strip()
        text = "" if _DOCUMENT.search(caption) else caption
    elif _MARK in text:
        caption, _, notice = text.partition(_MARK)
        if not caption and not notice.startswith("@") and not _words("forwarded").match(notice):
            return ""
        if _words("media").search(text[-200:]) or text.endswith(">"):
            text = "" if _DOCUMENT.search(caption.strip()) else caption
    text = _INVISIBLE.sub("", text).strip()
    return "" if len(text) < 2000 and _words("placeholders").fullmatch(text.rstrip(".。")) else text


def _chat_name(path: PurePath) -> str:
    """iOS calls every chat `_chat.txt`, and names the zip or the folder around it."""
    name = path.parent.name if path.name == "_chat.txt" else path.name
    return re.sub(r"(?: ?\(\d+\))?(?:\.(?:txt|zip|gz))*$", "", name) or "whatsapp"


@cache
def _words(name: str) -> re.Pattern[str]:
    tables = [languages.load(code, "importing")["whatsapp"] for code in languages.LANGUAGES]
    media = "|".join(word for table in tables for word in table["media"])
    patterns = "|".join(pattern for table in tables for pattern in table.get(name, ()))
    return re.compile(f"(?:{patterns.replace('{media}', f'(?:{media})')})", re.IGNORECASE)
