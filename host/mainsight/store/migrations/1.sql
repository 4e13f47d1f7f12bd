-- docs/store.md describes every column. A semicolon ends a line only after a statement.

CREATE TABLE boots (
    id            INTEGER PRIMARY KEY,
    device        TEXT NOT NULL,
    boot          INTEGER NOT NULL,
    board         TEXT NOT NULL,
    firmware      TEXT NOT NULL,
    model_hash    TEXT NOT NULL,
    reset         TEXT NOT NULL,
    rate_hz       INTEGER NOT NULL,
    line_hz       INTEGER NOT NULL,
    phases        INTEGER NOT NULL,
    warmup        INTEGER NOT NULL,
    nominal_volts REAL,
    heard         INTEGER NOT NULL DEFAULT 0,
    settled       INTEGER NOT NULL DEFAULT 0,
    last_sample   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (device, boot)
);

CREATE TABLE clock (
    boot_id  INTEGER NOT NULL REFERENCES boots,
    sample   INTEGER NOT NULL,
    time     REAL NOT NULL,
    period_s REAL NOT NULL,
    PRIMARY KEY (boot_id, sample)
) WITHOUT ROWID;

CREATE TABLE events (
    id           INTEGER PRIMARY KEY,
    boot_id      INTEGER NOT NULL REFERENCES boots,
    channel      TEXT NOT NULL,
    sensor_id    INTEGER,
    number       INTEGER,
    snapshot     INTEGER NOT NULL,
    time         REAL NOT NULL,
    start_sample INTEGER NOT NULL,
    duration_s   REAL NOT NULL,
    category     TEXT NOT NULL,
    type         TEXT NOT NULL,
    label        TEXT NOT NULL,
    magnitude_pu REAL NOT NULL,
    kurtosis_max REAL NOT NULL,
    kurtosis_min REAL NOT NULL,
    flags        TEXT NOT NULL,
    run_label    TEXT,
    user_label   TEXT,
    UNIQUE (boot_id, channel, sensor_id),
    UNIQUE (boot_id, number)
);
CREATE INDEX events_by_time ON events (time);
CREATE INDEX events_by_sample ON events (boot_id, start_sample);

CREATE TABLE waveforms (
    event_id     INTEGER NOT NULL REFERENCES events,
    first_sample INTEGER NOT NULL,
    level        REAL NOT NULL,
    codes        BLOB NOT NULL,
    UNIQUE (event_id, first_sample)
);

CREATE TABLE traces (
    event_id     INTEGER PRIMARY KEY REFERENCES events,
    first_sample INTEGER NOT NULL,
    step         INTEGER NOT NULL,
    low_pu       BLOB NOT NULL,
    high_pu      BLOB NOT NULL
);

CREATE TABLE gaps (
    id           INTEGER PRIMARY KEY,
    boot_id      INTEGER NOT NULL REFERENCES boots,
    number       INTEGER,
    cause        TEXT NOT NULL,
    start_sample INTEGER NOT NULL,
    end_sample   INTEGER NOT NULL,
    lost_events  INTEGER NOT NULL,
    UNIQUE (boot_id, number)
);

CREATE TABLE trend (
    boot_id        INTEGER NOT NULL REFERENCES boots,
    minute         INTEGER NOT NULL,
    channel        TEXT NOT NULL,
    first_sample   INTEGER NOT NULL,
    end_sample     INTEGER NOT NULL,
    uncalibrated   INTEGER NOT NULL,
    windows        INTEGER NOT NULL,
    rms_sum        REAL NOT NULL,
    rms_min        REAL NOT NULL,
    rms_max        REAL NOT NULL,
    live_windows   INTEGER NOT NULL,
    frequency_sum  REAL NOT NULL,
    frequency_min  REAL,
    frequency_max  REAL,
    distortion_sum REAL NOT NULL,
    distortion_max REAL,
    PRIMARY KEY (boot_id, minute, channel)
) WITHOUT ROWID;

CREATE TABLE edits (
    id    INTEGER PRIMARY KEY,
    label TEXT
);

CREATE TABLE edited (
    edit_id  INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    event_id INTEGER NOT NULL REFERENCES events,
    previous TEXT,
    PRIMARY KEY (edit_id, event_id)
) WITHOUT ROWID;

CREATE TABLE news (
    id     INTEGER PRIMARY KEY,
    kind   TEXT NOT NULL,
    row_id INTEGER NOT NULL
);

CREATE TABLE published (
    destination TEXT PRIMARY KEY,
    news_id     INTEGER NOT NULL
) WITHOUT ROWID;
