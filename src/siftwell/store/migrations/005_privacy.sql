-- The run read private text, or follows one that did, so its answer may hold some. Older runs do not say.
ALTER TABLE runs ADD COLUMN private INTEGER NOT NULL DEFAULT 1;

-- Has `words` made again, without the folders that a cited file is in.
UPDATE runs SET words = '';
CREATE INDEX runs_to_summarise ON runs (run_id) WHERE words = '';
