-- A call about pairs of statements has these in place of members: a JSON list of [earlier span, later span].
ALTER TABLE jobs ADD COLUMN pairs TEXT NOT NULL DEFAULT '[]';
ALTER TABLE receipts ADD COLUMN pairs TEXT NOT NULL DEFAULT '[]';
