-- A row of a file: a table's row, a cue, a segment. It keeps its id when its lesson is corrected, so what people attach to it stays.
CREATE TABLE source_rows (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    place        INTEGER NOT NULL, -- from 0
    turn         INTEGER NOT NULL, -- that it is now part of, from 0
    opens        INTEGER NOT NULL, -- it is the first of that turn
    speaker      INTEGER NOT NULL,
    said_by      TEXT NOT NULL, -- the file's speaker, if they have been renamed or merged
    continues    INTEGER NOT NULL, -- a corrected file has joined it to the row before
    start_time   REAL,
    end_time     REAL,
    text         TEXT NOT NULL,
    vector       BLOB, -- little-endian float32, if the file brought vectors
    first_line   INTEGER NOT NULL, -- in the file, from 1; 0 if unknown
    last_line    INTEGER NOT NULL,
    held_out     INTEGER NOT NULL,
    drawn        INTEGER NOT NULL -- its ticket: the random sample is the students' turns whose first rows have the lowest
) STRICT;

-- Earlier versions kept only turns. Each is one row until its file is read again.
INSERT INTO source_rows SELECT NULL, conversation, turn, turn, true, speaker, '', false, start_time, end_time, text, vector, first_row, last_row, held_out, drawn
    FROM turns ORDER BY conversation, turn;
CREATE INDEX rows_by_turn ON source_rows (conversation, turn, place);
CREATE INDEX rows_by_ticket ON source_rows (drawn) WHERE opens;

ALTER TABLE labels RENAME TO labels_2;
CREATE TABLE labels (
    source_row INTEGER NOT NULL REFERENCES source_rows ON DELETE CASCADE,
    coder      TEXT NOT NULL, -- empty if nobody was named
    dimension  INTEGER NOT NULL,
    codes      INTEGER NOT NULL, -- a bit for each class; 0 once cleared, so that no file can bring the label back
    memo       TEXT NOT NULL,
    version    INTEGER NOT NULL, -- from 1
    later      INTEGER NOT NULL, -- 0 if it came with the conversation, so that its file can give it again
    batch      INTEGER NOT NULL, -- shared by the rows that were given these codes as one turn; 0 for a row alone
    PRIMARY KEY (source_row, coder, dimension)
) STRICT, WITHOUT ROWID;
INSERT INTO labels SELECT id, coder, dimension, codes, memo, version, later, 0 FROM labels_2 JOIN source_rows USING (conversation, turn);
DROP TABLE labels_2;
DROP TABLE turns;

-- Every change that a person made to a label, with a line for each row of its turn.
ALTER TABLE history RENAME TO history_2;
CREATE TABLE history (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    change     INTEGER NOT NULL, -- the id of its first line
    source_row INTEGER NOT NULL REFERENCES source_rows ON DELETE CASCADE,
    coder      TEXT NOT NULL,
    dimension  INTEGER NOT NULL,
    codes      INTEGER NOT NULL,
    memo       TEXT NOT NULL,
    old_codes  INTEGER NOT NULL,
    old_memo   TEXT NOT NULL,
    old_batch  INTEGER NOT NULL,
    made       TEXT NOT NULL, -- RFC 3339
    undone     INTEGER NOT NULL
) STRICT;
INSERT INTO history SELECT h.id, h.id, r.id, coder, dimension, codes, memo, old_codes, old_memo, 0, made, undone
    FROM history_2 h JOIN source_rows r USING (conversation, turn);
DROP TABLE history_2;
CREATE INDEX history_by_change ON history (change);
CREATE INDEX history_by_row ON history (source_row);

ALTER TABLE excerpts RENAME first_turn TO first_row;
ALTER TABLE excerpts RENAME last_turn TO last_row;
UPDATE excerpts SET
    first_row = (SELECT id FROM source_rows r WHERE r.conversation = excerpts.conversation AND turn = first_row),
    last_row = (SELECT id FROM source_rows r WHERE r.conversation = excerpts.conversation AND turn = last_row);

ALTER TABLE conversations ADD sketch TEXT NOT NULL DEFAULT '[]'; -- JSON: by which a near copy is recognised
ALTER TABLE uploads ADD deleted TEXT NOT NULL DEFAULT '[]'; -- JSON: the file's conversations that were deleted, without their words

-- The roster reads every conversation's details, so the file's other columns move out of them.
ALTER TABLE conversations ADD extra TEXT NOT NULL DEFAULT 'null'; -- JSON, with a cell for each row
UPDATE conversations SET extra = coalesce(details -> 'extra', 'null'), details = json_remove(details, '$.extra');
