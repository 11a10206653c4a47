-- Which notes hold which of the user's paragraphs. `present` is 0 in the last note that a paragraph left.
CREATE TABLE note_paragraphs (
    space TEXT NOT NULL,
    file TEXT NOT NULL,
    id TEXT NOT NULL,
    present INTEGER NOT NULL,
    PRIMARY KEY (space, file, id)
) WITHOUT ROWID;
CREATE INDEX note_paragraphs_by_id ON note_paragraphs (space, id);

-- Finds the paragraphs that have no row above: those of format 1, and those restored from an export.
CREATE INDEX messages_by_note ON messages (space, file)
WHERE role = 'user' AND speaker IS NULL AND (file LIKE '%.md' OR file LIKE '%.markdown' OR file LIKE '%.txt');
