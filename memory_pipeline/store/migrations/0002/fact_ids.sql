-- Every fact id that was published, with the place of its words, so that it still resolves after the rules change.
CREATE TABLE fact_ids (
    space TEXT NOT NULL,
    id TEXT NOT NULL,
    evidence_id TEXT NOT NULL,
    claim_start INTEGER NOT NULL,
    claim_end INTEGER NOT NULL,
    object_start INTEGER,
    object_end INTEGER,
    topic TEXT NOT NULL,
    PRIMARY KEY (space, id)
) WITHOUT ROWID;
