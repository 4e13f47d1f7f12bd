ALTER TABLE events ADD COLUMN peak_pu REAL;
ALTER TABLE events ADD COLUMN frequency_hz REAL;
ALTER TABLE events ADD COLUMN jump_deg REAL;
ALTER TABLE events ADD COLUMN count INTEGER NOT NULL DEFAULT 1;

-- IEEE 1159 calls no interruption instantaneous.
UPDATE events SET category = 'momentary' WHERE type = 'interruption' AND category = 'instantaneous';
