CREATE TABLE rubrics (
  id    INTEGER PRIMARY KEY AUTOINCREMENT,
  name  TEXT NOT NULL,
  ideas TEXT NOT NULL -- JSON: each one's item, name and description
);
CREATE TABLE answers (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  rubric INTEGER NOT NULL REFERENCES rubrics ON DELETE CASCADE,
  item   TEXT NOT NULL,
  name   TEXT NOT NULL, -- its id in its file
  text   TEXT NOT NULL,
  ticks  TEXT NOT NULL  -- JSON: by an idea's name, whether the answer holds it. They outlast the idea, in case it comes back
);
CREATE INDEX answers_by_rubric ON answers (rubric);
