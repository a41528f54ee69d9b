-- The run read private text, or follows one that did, so its answer may hold some. Older runs do not say.
ALTER TABLE runs ADD COLUMN private INTEGER NOT NULL DEFAULT 1;

-- Has `words` made again, without the folders that a cited file is in.
UPDATE runs SET words = '';
CREATE INDEX runs_to_summarise ON runs (run_id) WHERE words = '';

-- To find the saved copies of a file that was deleted. NULL until an older page has been read for it.
ALTER TABLE snapshots ADD COLUMN url TEXT;
CREATE INDEX snapshots_by_url ON snapshots (url);

-- What a removed file is known by if it moves. It is filled in when the collection is next used.
ALTER TABLE collection_removals ADD COLUMN mark TEXT NOT NULL DEFAULT '';
