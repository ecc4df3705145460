-- The rows at which an excerpt was starred, once its ends have been moved.
CREATE TABLE stars (
    excerpt   INTEGER PRIMARY KEY REFERENCES excerpts ON DELETE CASCADE,
    first_row INTEGER NOT NULL,
    last_row  INTEGER NOT NULL
) STRICT;
