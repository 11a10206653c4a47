-- The caller's own labels: a JSON array of texts, and a JSON object. Each is NULL when empty.
ALTER TABLE messages ADD COLUMN tags TEXT;
ALTER TABLE messages ADD COLUMN metadata TEXT;
