-- Who may call the server. The token itself is never stored. A NULL space means every space.
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    name TEXT,
    space TEXT,
    scope TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER
) WITHOUT ROWID;
