-- A file that was added. Its bytes let it be read again, and are erased as soon as they hold anything that the user has removed.
CREATE TABLE uploads (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    digest  TEXT NOT NULL,
    options TEXT NOT NULL, -- JSON
    data    BLOB
) STRICT;
CREATE INDEX uploads_by_digest ON uploads (digest);

ALTER TABLE conversations ADD upload INTEGER REFERENCES uploads;
ALTER TABLE conversations ADD revision INTEGER NOT NULL DEFAULT 1; -- rises when a turn's number may come to mean other words
ALTER TABLE conversations ADD origin TEXT NOT NULL DEFAULT ''; -- digest of its words before any was replaced
ALTER TABLE conversations ADD words TEXT NOT NULL DEFAULT ''; -- and as they are now
ALTER TABLE conversations ADD details TEXT NOT NULL DEFAULT '{}'; -- JSON: roles, attributes, the file's other columns
CREATE INDEX conversations_by_upload ON conversations (upload);
CREATE INDEX conversations_by_origin ON conversations (origin);
CREATE INDEX conversations_by_words ON conversations (words);

ALTER TABLE turns ADD first_row INTEGER NOT NULL DEFAULT 0; -- in the file, from 1; 0 if unknown
ALTER TABLE turns ADD last_row INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD size INTEGER NOT NULL DEFAULT 0; -- of its text before any word was replaced
ALTER TABLE turns ADD drawn INTEGER NOT NULL DEFAULT 0; -- its ticket: the random sample is the students' turns with the lowest
UPDATE turns SET drawn = 1 + abs(random() % 2147483647);
CREATE INDEX turns_by_ticket ON turns (drawn);

ALTER TABLE labels RENAME TO labels_1;
CREATE TABLE labels (
    conversation INTEGER NOT NULL,
    turn         INTEGER NOT NULL,
    coder        TEXT NOT NULL, -- empty if nobody was named
    dimension    INTEGER NOT NULL,
    codes        INTEGER NOT NULL, -- a bit for each class; 0 once cleared, so that no file can bring the label back
    memo         TEXT NOT NULL,
    version      INTEGER NOT NULL, -- from 1
    later        INTEGER NOT NULL, -- 0 if it came with the conversation, so that its file can give it again
    PRIMARY KEY (conversation, turn, coder, dimension),
    FOREIGN KEY (conversation, turn) REFERENCES turns ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
INSERT INTO labels SELECT conversation, turn, '', 0, 1 << class, '', 1, later FROM labels_1;
DROP TABLE labels_1;

-- Every change that a person made to a label.
CREATE TABLE history (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    turn         INTEGER NOT NULL,
    coder        TEXT NOT NULL,
    dimension    INTEGER NOT NULL,
    codes        INTEGER NOT NULL,
    memo         TEXT NOT NULL,
    old_codes    INTEGER NOT NULL,
    old_memo     TEXT NOT NULL,
    made         TEXT NOT NULL, -- RFC 3339
    undone       INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX history_by_conversation ON history (conversation);

CREATE TABLE excerpts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    first_turn   INTEGER NOT NULL,
    last_turn    INTEGER NOT NULL,
    note         TEXT NOT NULL,
    added        TEXT NOT NULL -- RFC 3339
) STRICT;
CREATE INDEX excerpts_by_conversation ON excerpts (conversation);
