-- A store as format 1 wrote it. Never edit this: every later version must open it.
BEGIN TRANSACTION;
CREATE TABLE playlists (name TEXT PRIMARY KEY, content TEXT);
INSERT INTO "playlists" VALUES('Talk','{"slides":[{"kind":"illustration","source":"Oedema"}],"loop":true,"seconds_per_step":9,"screen":"HDMI-1"}');
CREATE TABLE review_fields (
    sha256 TEXT, size_bytes INTEGER, field TEXT, value TEXT, PRIMARY KEY (sha256, field)
);
INSERT INTO "review_fields" VALUES('abababababababababababababababababababababababababababababababab',1000,'corrections','{"crop":{"centre":[10.5,20],"size_px":300},"fovea":[11,21],"disc":null,"eye":"OD","whole":false}');
INSERT INTO "review_fields" VALUES('abababababababababababababababababababababababababababababababab',1000,'notes','"''; DROP TABLE playlists; -- 眼"');
INSERT INTO "review_fields" VALUES('abababababababababababababababababababababababababababababababab',1000,'patient','{"id":"7","name":"<b>Test</b>"}');
COMMIT;
PRAGMA user_version = 1;
