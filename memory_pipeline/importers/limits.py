"""Where input is refused. Each limit is far above what real exports hold."""

MESSAGE_CHARACTERS = 1_000_000
NAME_CHARACTERS = 1_000  # an id, a space, a project, a conversation or a speaker
RECORD_CHARACTERS = 32_000_000  # one line, or one conversation in a JSON array
DAMAGED_RECORDS = 1_000  # in one JSON array, where each costs a search for the next record
EXPANSION = 500  # unpacked size over packed size, for a zip or a gzip file
FREE_EXPANSION_BYTES = 64_000_000  # what may be unpacked at any ratio
FOLLOWED_NOTE_BYTES = 20_000_000  # a larger note is imported, but what leaves it is not followed
FIRST_YEAR, LAST_YEAR = 1900, 2200
