"""The stretches of a message that are no prose of its author, told by their form in any language."""

import re

from memory_pipeline.text.languages import HAN

_ENCLOSED = re.compile(
    r"""(?=[`~"<\[\#])(?:
        (```|~~~|"{3}) .*? (?:\1|\Z)                # a fence
      | ^<([a-z][\w-]{0,30})> .*? (?:</\2>|\Z)      # a tagged part of a prompt
      | ^\#!/ .*                                     # a script
      | \[[a-z]{3,12}:\ [^\[\]]{1,600}\]            # a photo's caption
    )""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_LINE = re.compile(
    r"""^(?:
        (?<=\n)(?:\t|\ {4})[ \t]{0,40}(?![-*+ \t]|\d+\.)    # indented, and no item of a list
      | [^\n]{0,200}(?:[)\]];|[{}];?)[ \t\r]{0,8}$          # ends as code does
      | [ \t]{0,8}(?:
            >                                               # quoted, as in an email

          # traces
          | [\w.]{0,80}(?:Error|Exception|\BWarning)(?:[:\[(]|\ at\ |$) | Traceback\ \( | File\ \S{1,200},\ line
          | at\ \S{1,200}\ ?\(\S{1,200}:\d | Exception\ in\ | Caused\ by: | Segmentation\ fault
          | (?:Uncaught|Unhandled)\b | thread\ '\S{1,60}'\ panicked

          # compilers and logs
          | (?:error|fatal|panic|warning)(?:\[\w{1,12}\]|\ [A-Z]{1,4}\d{1,6})?: | [\w./-]{1,200}\.\w{1,4}:\d{1,6}:
          | [a-z][\w./-]{1,30}:\ [\w./-]{1,60}:\  | [A-Z]{1,5}-?\d{3,6}: | Warning:\ (?!I\b|My\b|We\b)[A-Z]
          | [✗✕✓✔×●]\  | (?:Expected|Received|Actual): | E(?:CONN|NO|ACCES|ADDR|PERM|TIMED)[A-Z]{0,12}\b
          | (?:Cannot|Unable\ to)\ (?:read|find|resolve|import|load)\b | npm\ (?:ERR|WARN|error) | make(?:\[\d\])?:\ \*
          | \[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED)\b | \[?\d{4}-\d\d-\d\d[T\ ]\d\d:\d\d:\d\d

          # code, and comments above code
          | \$\ | // | /\* | [{}|] | </?[a-z] | @@ | \#(?:define|include) | \#(?=[^\n]{0,200}\n[^\n]{0,200}[=(])
          | (?:def|class|function|const|let|var)\ \w{1,60}\ ?[(=:{] | import\ [\w.]{1,80}$ | from\ \S{1,80}\ import\b
          | (?:SELECT|INSERT|UPDATE|CREATE)\ | [\w.\[\]]{1,60}\ ?=\ ?\S | [\w.]{1,60}\([^\n]{0,200}\)$ | "\w{1,40}":
        )
    ).*""",
    re.MULTILINE | re.VERBOSE,
)
_OPERATOR = re.compile(r"[=;{}\[\]<>|\\]|\w\(")
_PROSE_OPENING = re.compile(rf"[A-Z][a-z'’]*[ ,]|[{HAN}]")
_CHARACTERS_AN_OPERATOR = 20
_TURN = re.compile(r"^([^\W\d][\w ]{0,20})[:：]", re.MULTILINE)


def foreign_blocks(text: str) -> list[tuple[int, int]]:
    """The spans of code, traces, logs, quoted lines, captions and transcripts, in order. They may overlap."""
    blocks = [block.span() for pattern in (_ENCLOSED, _LINE) for block in pattern.finditer(text)]
    turns = list(_TURN.finditer(text)) if "\n" in text else []
    if 1 < len({turn[1] for turn in turns}) < len(turns):
        blocks.append((turns[0].start(), len(text)))
    return sorted(blocks)


def is_code(sentence: str, masked: str) -> bool:
    """Whether operators are denser here than in prose, and it doesn't open as a sentence about code would."""
    operators = len(_OPERATOR.findall(masked))
    return operators > 2 and operators * _CHARACTERS_AN_OPERATOR > len(masked) and not _PROSE_OPENING.match(sentence)
