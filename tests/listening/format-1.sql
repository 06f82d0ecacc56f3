-- A test as format 1 stores it, without its audio. Every later release must open this.
PRAGMA application_id = 1719034700;
PRAGMA user_version = 1;
CREATE TABLE test (id TEXT NOT NULL, design TEXT NOT NULL, chime BLOB NOT NULL);
CREATE TABLE samples (
    system TEXT NOT NULL, sentence TEXT NOT NULL, wav BLOB NOT NULL, UNIQUE (system, sentence)
);
CREATE TABLE listeners (
    number INTEGER PRIMARY KEY, secret TEXT NOT NULL UNIQUE, started_at TEXT NOT NULL
);
CREATE TABLE trials (
    listener INTEGER NOT NULL REFERENCES listeners,
    position INTEGER NOT NULL,
    token TEXT NOT NULL UNIQUE,
    sentence TEXT NOT NULL,
    system TEXT NOT NULL,
    system_b TEXT,
    was_played INTEGER NOT NULL DEFAULT 0,
    answer TEXT,
    answered_at TEXT,
    PRIMARY KEY (listener, position)
);
INSERT INTO test VALUES ('0123456789abcdef', '{
    "kind": "preference", "systems": ["old", "new"], "sentences": ["s"], "per_condition": 1,
    "natural_sentences": [], "anchors": 0, "transcripts": {}, "instructions": "Listen.",
    "question": "Which?", "choices": {"a": "A", "b": "B", "same": "Same"}, "rate": 16000,
    "loudness_lufs": -23.0, "seed": 1, "notes": []
}', x'');
INSERT INTO listeners VALUES (1, 'secret', '2026-01-01T10:00:00.000Z');
INSERT INTO trials VALUES (1, 1, 'token', 's', 'new', 'old', 0, 'a', '2026-01-01T10:00:09.000Z');
