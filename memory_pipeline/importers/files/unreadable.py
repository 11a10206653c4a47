"""Files that hold people's words in a layout that no format reads, and what to do about each."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

from memory_pipeline.errors import BadInput
from memory_pipeline.importers.files.source_file import SourceFile
from memory_pipeline.importers.parsing.notes import Turns
from memory_pipeline.text import languages

_HTML = {
    r'<title>Exported Data</title>|class="message (?:default|service)': (
        "it is Telegram's HTML export. In Telegram Desktop, export the chat again as JSON"
    ),
    r'class="chatlog': "it is DiscordChatExporter's HTML. Export the channel again as JSON",
    r"var jsonData =|<title>ChatGPT Data Export": "it is ChatGPT's HTML copy. Import `conversations.json`, or the zip",
    r'class="[^"]*\b(?:_a6-g|_a706|uiBoxWhite)\b': "it is Meta's HTML download. Ask for your information again as JSON",
}
_NAMES = {
    r"message_\d+\.html": "it is Meta's HTML download. Ask for your information again as JSON",
    r"msgstore.*\.db.*|ChatStorage\.sqlite": "it is WhatsApp's database. In the chat's menu, choose Export chat",
    r"state\.vscdb": "it is Cursor's database. Import its transcripts, in ~/.cursor/projects",
    r"My ?Activity\.(?:html|json)": "it is Google's activity log. Save your prompts as rows with `text` and `time`",
}
_MANIFEST = "it only lists the parts of Claude's export. Download each zip that it links to into its folder"

_LINES_SEARCHED = 200
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp]\.?[Mm]\.?|Z|[+-]\d\d:?\d\d| UTC)?"
_DATE = r"\d{1,4}[./年-]\d\d?[./月-]\d{1,4}日?|\w{3,9} \d\d?, \d{4}"
_STAMP = rf"[\[(]?(?P<date>(?:{_DATE})[^\d\n]{{1,6}})?{_CLOCK}[\])]?"
_NAME = r"\**(?P<name>[^\W\d_][\w.'#-]{0,24}(?: [\w.'-]{1,20}){0,2})\**"
_TURNS = [
    re.compile(rf"[-*> ]{{0,4}}{layout}")
    for layout in (
        rf"{_STAMP}[\s;,|–-]{{1,4}}<?{_NAME}(?:[:>]\** |：|\t|;|(?: ?[(<][^\s()<>]+[)>])?$)",
        rf"{_NAME}[\s,]{{1,3}}{_STAMP}(?:[:：]|\s*$)",
        rf"(?P<date>(?!))?{_NAME}(?::\** |：)",
    )
]


def how_to_export(file: SourceFile) -> str | None:
    if advice := next((advice for name, advice in _NAMES.items() if re.fullmatch(name, file.path.name)), None):
        return advice
    if file.encoding and file.suffix in (".html", ".htm"):
        return next((advice for mark, advice in _HTML.items() if re.search(mark, file.head)), None)
    return _MANIFEST if is_claude_manifest(file) else None


def is_claude_manifest(file: SourceFile) -> bool:
    return bool(file.encoding) and {"data_files", "export_url"} <= file.keys


def refuse_chat(file: SourceFile) -> None:
    """As a note, everyone's words in a chat would be the owner's."""
    lines = [line.strip() for line in file.head.split("\n", _LINES_SEARCHED)[:_LINES_SEARCHED] if line.strip()]
    if not Turns(file.head).is_chat and any(_is_chat(lines, layout) for layout in _TURNS):
        raise BadInput(
            "it looks like a chat between people, in a layout that no format reads. Use the app's own export "
            "(WhatsApp, Telegram, Slack, Discord, Messenger), or a table with `speaker` and `text`. If every word "
            "is yours, pass --format text or --format markdown"
        )


def _is_chat(lines: list[str], layout: re.Pattern[str]) -> bool:
    """Labels that are no ordinary captions open many of the lines, and what follows them is talk."""
    matches = ((number, layout.match(line[:300])) for number, line in enumerate(lines))
    labelled = [(number, match) for number, match in matches if match]
    turns = [(number, match) for number, match in labelled if not _words("captions").search(match["name"])]
    if len(turns) < max(2, len(lines) / 4, len(labelled) * 0.7):
        return False
    ends = [number for number, _ in turns[1:]] + [len(lines)]
    talkers = {
        match["name"]
        for (number, match), end in zip(turns, ends, strict=True)
        if _words("talk").search(" ".join([lines[number][match.end() :], *lines[number + 1 : end]]))
    }
    names = [match["name"] for _, match in turns]
    if any(match["date"] for _, match in turns):
        return bool(talkers) and len(set(names)) > 1
    take_turns = max(Counter(names).values()) > 1 and any(a != b for a, b in pairwise(names))
    has_oneself = any(map(_words("oneself").fullmatch, names)) and len(set(names)) > 1
    return (take_turns and len(talkers) > 1) or (has_oneself and bool(talkers))


@cache
def _words(name: str) -> re.Pattern[str]:
    words = (word for code in languages.LANGUAGES for word in languages.load(code, "importing")["chats"][name])
    return re.compile("|".join(rf"\b(?:{word})\b" if word.isascii() else word for word in words), re.IGNORECASE)
