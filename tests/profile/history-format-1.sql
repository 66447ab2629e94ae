-- A history in format 1. Never edit this file: every release must open it.
PRAGMA application_id = 1684105059;
PRAGMA user_version = 1;
CREATE TABLE timings (
    id INTEGER PRIMARY KEY,
    measured_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    path TEXT NOT NULL,
    airflow TEXT NOT NULL,
    live INTEGER NOT NULL,
    seconds REAL NOT NULL,
    spread REAL NOT NULL,
    parses INTEGER NOT NULL
);
CREATE INDEX timings_by_file ON timings (airflow, live, path);
CREATE TABLE latest (
    path TEXT NOT NULL,
    airflow TEXT NOT NULL,
    live INTEGER NOT NULL,
    dagcheck TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (airflow, live, path)
);
INSERT INTO timings VALUES (1, '2027-01-01T10:00:00Z', 'dags/a.py', '2.11.2', 0, 0.5, 0.0, 1);
INSERT INTO timings VALUES (2, '2027-01-01T11:00:00Z', 'dags/a.py', '2.11.2', 0, 0.75, 0.125, 3);
INSERT INTO latest VALUES ('dags/a.py', '2.11.2', 0, '0.0.0', '', 'only the release that wrote this reads it');
