CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL -- JSON
) STRICT;

-- AUTOINCREMENT, so that a link to something deleted never comes to mean something else.
CREATE TABLE conversations (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL UNIQUE,
    turns       INTEGER NOT NULL,
    speakers    TEXT NOT NULL, -- JSON
    reading     TEXT NOT NULL, -- JSON
    seen        INTEGER NOT NULL, -- a model had trained on it when it was added
    silence     BLOB
) STRICT;

CREATE TABLE turns (
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn         INTEGER NOT NULL, -- from 0
    speaker      INTEGER NOT NULL,
    start_time   REAL,
    end_time     REAL,
    text         TEXT NOT NULL,
    held_out     INTEGER NOT NULL,
    vector       BLOB, -- little-endian float32, if the file brought vectors
    PRIMARY KEY (conversation, turn)
) STRICT;

CREATE TABLE labels (
    conversation INTEGER NOT NULL,
    turn         INTEGER NOT NULL,
    class        INTEGER NOT NULL CHECK (class >= 0),
    later        INTEGER NOT NULL, -- 0 if it came with the conversation, so that its file can give it again
    PRIMARY KEY (conversation, turn),
    FOREIGN KEY (conversation, turn) REFERENCES turns ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE models (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    kind    TEXT NOT NULL CHECK (kind IN ('model', 'scorer')),
    name    TEXT NOT NULL,
    added   TEXT NOT NULL, -- RFC 3339
    sha256  TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON
    data    BLOB NOT NULL,
    UNIQUE (kind, sha256)
) STRICT;
