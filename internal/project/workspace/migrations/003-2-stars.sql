-- The turns at which an excerpt was starred, once its ends have been moved.
CREATE TABLE stars (
    excerpt    INTEGER PRIMARY KEY REFERENCES excerpts ON DELETE CASCADE,
    first_turn INTEGER NOT NULL,
    last_turn  INTEGER NOT NULL
) STRICT;
