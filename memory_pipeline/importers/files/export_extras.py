"""The other files in an app's export: settings, feedback, uploads. They may look like notes, but nobody said them."""

import re

from memory_pipeline.importers.files.source_file import SourceFile

_DEPTH = 4
# The files that mark an export's folder, and the paths in that folder that belong to the export.
_EXPORTS = {
    ("conversations.json", "conversations-000.json"): re.compile(
        r"(?:message_feedback|model_comparisons|shared_conversations|group_chats|projects|users?|user_settings|sora"
        r"|shopping|export_manifest|login_history)\.json|chat\.html|file[-_].*|(?:user-[^/]*|textdocs|projects|[0-9a-f-]{36})/.*"
    ),
    ("_chat.txt",): re.compile(r"\d{8}-.*"),
    ("result.json",): re.compile(r"(?:chats|files)/.*|(?:messages\d*|export_results)\.html"),
    ("artifact.json",): re.compile(r"artifact\.json|versions/.*"),
    ("channels.json", "dms.json"): re.compile(
        r"(?:channels|dms|groups|mpims|(?:org_)?users|canvases|lists|\w+_logs|content_flags|huddle_transcripts"
        r"|file_conversations)\.json|__uploads/.*|[^/]+/canvas_in_the_conversation\.json"
    ),
    ("messages/index.json", "Messages/index.json"): re.compile(
        r"(?i:README\.txt|(?:account|activit\w+|ads|messages|programs|servers|support_tickets)/.*)"
    ),
    (".project_root", "chats"): re.compile(r"(?:logs|checkpoint-[^/]*)\.json"),
}
_ANYWHERE = re.compile(
    r"/tool-results/|/sessions(?:-index)?\.json$|\.trajectory[^/]*$|WhatsApp[^/]*\.zip/|/DOC-\d{8}-WA[^/]*$"
    r"|/(?:light_metadata|projects|frames|design_chats|feedback)-\d{3}[^/]*/|/your_(?:facebook|instagram)_activity/"
)
# Beside its transcripts, an agent's own folder holds plans, skills, and a history that repeats every prompt.
_AGENT_FOLDERS = {".claude", ".codex", ".openclaw", ".gemini", ".cursor"}
_PEOPLES_FOLDERS = {"inbox", "worktrees"}  # may lie inside one


def is_companion(file: SourceFile, format: str | None = None) -> bool:
    if file.is_named:
        return False
    folders = set(file.path.parts)
    if format != "agent-notes" and folders & _AGENT_FOLDERS and not folders & _PEOPLES_FOLDERS:
        return True
    return bool(_ANYWHERE.search("/" + "/".join(file.path.parts[-_DEPTH - 1 :]))) or any(
        belongs.fullmatch("/".join(file.path.parts[-1 - depth :])) and file.has_sibling("../" * depth + marker)
        for markers, belongs in _EXPORTS.items()
        for marker in markers
        for depth in range(_DEPTH)
    )
