"""What has become of a message's facts, looked up once a recall."""

from memory_pipeline.read.facts.lookup import MessageStatus
from memory_pipeline.read.view import View


class MessageStatuses(dict[str, MessageStatus]):
    """By evidence id."""

    def __init__(self, view: View) -> None:
        self.view = view

    def __missing__(self, evidence_id: str) -> MessageStatus:
        return self.setdefault(evidence_id, self.view.lookup.message_status(evidence_id))

    def is_void(self, evidence_id: str) -> bool:
        """Whether all that a message claims was retracted, or did not yet hold at an earlier `valid_at`."""
        if self.view.valid_at >= self.view.known_at and not self[evidence_id].retracted:
            return False
        versions = self.view.lookup.backed_by(evidence_id)
        return bool(versions) and not any(map(self.view.lookup.holds, versions))
