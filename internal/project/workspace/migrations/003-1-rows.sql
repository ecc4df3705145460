-- Version 3 has a file for each subject, named 003-N-subject.sql. They run in name order.
ALTER TABLE conversations ADD sketch TEXT NOT NULL DEFAULT '[]'; -- JSON: by which a near copy is recognised
