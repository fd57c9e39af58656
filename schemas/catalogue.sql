PRAGMA user_version = 1;

CREATE TABLE identity (
	library_id VARCHAR NOT NULL,
	PRIMARY KEY (library_id)
);

CREATE TABLE issue (
	digest VARCHAR NOT NULL,
	created VARCHAR NOT NULL,
	user VARCHAR NOT NULL,
	number INTEGER NOT NULL,
	model VARCHAR NOT NULL,
	version INTEGER NOT NULL,
	PRIMARY KEY (number)
);

CREATE INDEX ix_issue_model ON issue (model);

CREATE TABLE model (
	digest VARCHAR NOT NULL,
	created VARCHAR NOT NULL,
	user VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	version INTEGER NOT NULL,
	summary VARCHAR NOT NULL,
	file VARCHAR NOT NULL,
	sha256 VARCHAR NOT NULL,
	PRIMARY KEY (name, version)
);

CREATE TABLE revision (
	digest VARCHAR NOT NULL,
	created VARCHAR NOT NULL,
	user VARCHAR NOT NULL,
	number INTEGER NOT NULL,
	action VARCHAR NOT NULL,
	summary VARCHAR NOT NULL,
	reason VARCHAR NOT NULL,
	PRIMARY KEY (number)
);

CREATE TABLE segment (
	file VARCHAR NOT NULL,
	sha256 VARCHAR NOT NULL,
	instrument VARCHAR NOT NULL,
	channels INTEGER NOT NULL,
	start INTEGER NOT NULL,
	dtype VARCHAR NOT NULL,
	PRIMARY KEY (file)
);

CREATE TABLE cell (
	revision INTEGER NOT NULL,
	present INTEGER NOT NULL,
	heading VARCHAR NOT NULL,
	sample_id VARCHAR NOT NULL,
	text VARCHAR NOT NULL,
	number FLOAT,
	PRIMARY KEY (heading, sample_id, revision),
	FOREIGN KEY(revision) REFERENCES revision (number)
)
 WITHOUT ROWID;

CREATE TABLE exclusion (
	revision INTEGER NOT NULL,
	present INTEGER NOT NULL,
	sample_id VARCHAR NOT NULL,
	reason VARCHAR NOT NULL,
	PRIMARY KEY (sample_id, revision),
	FOREIGN KEY(revision) REFERENCES revision (number)
)
 WITHOUT ROWID;

CREATE TABLE extent (
	first_scan INTEGER NOT NULL,
	scans INTEGER NOT NULL,
	file VARCHAR NOT NULL,
	first_row INTEGER NOT NULL,
	PRIMARY KEY (first_scan),
	FOREIGN KEY(file) REFERENCES segment (file)
);

CREATE INDEX ix_extent_file ON extent (file);

CREATE TABLE heading (
	revision INTEGER NOT NULL,
	present INTEGER NOT NULL,
	name VARCHAR NOT NULL,
	role VARCHAR NOT NULL,
	unit VARCHAR,
	sel FLOAT,
	formula VARCHAR,
	stands_for VARCHAR,
	PRIMARY KEY (name, revision),
	FOREIGN KEY(revision) REFERENCES revision (number)
);

CREATE TABLE instrument (
	revision INTEGER NOT NULL,
	present INTEGER NOT NULL,
	name VARCHAR NOT NULL,
	unit VARCHAR NOT NULL,
	signal VARCHAR NOT NULL,
	axis VARCHAR NOT NULL,
	joins VARCHAR NOT NULL,
	typical VARCHAR NOT NULL,
	PRIMARY KEY (name, revision),
	FOREIGN KEY(revision) REFERENCES revision (number)
);

CREATE TABLE prediction (
	issue INTEGER NOT NULL,
	position INTEGER NOT NULL,
	sample_id VARCHAR NOT NULL,
	constituent VARCHAR NOT NULL,
	predicted FLOAT,
	lower FLOAT,
	upper FLOAT,
	gh FLOAT,
	nh FLOAT,
	residual_ratio FLOAT,
	flags VARCHAR NOT NULL,
	source VARCHAR NOT NULL,
	spectrum_digest VARCHAR NOT NULL,
	PRIMARY KEY (issue, position),
	FOREIGN KEY(issue) REFERENCES issue (number)
)
 WITHOUT ROWID;

CREATE TABLE scan (
	revision INTEGER NOT NULL,
	present INTEGER NOT NULL,
	number INTEGER NOT NULL,
	sample_id VARCHAR NOT NULL,
	instrument VARCHAR NOT NULL,
	fingerprint INTEGER NOT NULL,
	crc32 INTEGER NOT NULL,
	details VARCHAR NOT NULL,
	source VARCHAR NOT NULL,
	source_row INTEGER NOT NULL,
	PRIMARY KEY (number, revision),
	FOREIGN KEY(revision) REFERENCES revision (number)
)
 WITHOUT ROWID;

CREATE INDEX scan_by_fingerprint ON scan (fingerprint);

CREATE INDEX scan_by_sample ON scan (sample_id);

CREATE TABLE snapshot (
	digest VARCHAR NOT NULL,
	created VARCHAR NOT NULL,
	user VARCHAR NOT NULL,
	name VARCHAR NOT NULL,
	revision INTEGER NOT NULL,
	PRIMARY KEY (name),
	FOREIGN KEY(revision) REFERENCES revision (number)
);

CREATE VIEW current_cell AS
SELECT * FROM cell AS this WHERE present AND NOT EXISTS (
	SELECT 1 FROM cell AS later WHERE later.heading = this.heading AND later.sample_id = this.sample_id AND later.revision > this.revision);

CREATE VIEW current_scan AS
SELECT * FROM scan AS this WHERE present AND NOT EXISTS (
	SELECT 1 FROM scan AS later WHERE later.number = this.number AND later.revision > this.revision);

CREATE VIEW current_exclusion AS
SELECT * FROM exclusion AS this WHERE present AND NOT EXISTS (
	SELECT 1 FROM exclusion AS later WHERE later.sample_id = this.sample_id AND later.revision > this.revision);

CREATE VIEW sample AS
SELECT sample_id,
	max(CASE heading WHEN 'farm' THEN text END) AS farm,
	max(CASE heading WHEN 'date' THEN text END) AS date,
	max(CASE heading WHEN 'cultivar' THEN text END) AS cultivar,
	max(CASE heading WHEN 'age' THEN number END) AS age
FROM (SELECT sample_id, heading, text, number FROM current_cell WHERE text <> ''
	UNION ALL SELECT sample_id, NULL, NULL, NULL FROM current_scan)
GROUP BY sample_id;
