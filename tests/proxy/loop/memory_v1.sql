-- A store in format 1. Never change it: a later format adds a file of its own.
PRAGMA user_version = 1;
CREATE TABLE replies (key TEXT NOT NULL, fingerprint TEXT NOT NULL, time INTEGER NOT NULL,
                      record TEXT NOT NULL, UNIQUE (key, fingerprint));
CREATE INDEX replies_by_time ON replies (time);
CREATE TABLE questions (reference TEXT PRIMARY KEY, binding TEXT NOT NULL,
                        time INTEGER NOT NULL, question TEXT NOT NULL);
CREATE INDEX questions_by_time ON questions (time);
CREATE TABLE runs (reference TEXT NOT NULL REFERENCES questions ON DELETE CASCADE,
                   position INTEGER NOT NULL, result TEXT, PRIMARY KEY (reference, position));

INSERT INTO replies VALUES ('799c55d702efedb7750db18b36386fc39041aa5084f9f0dff8bb4ace6529e365', '0', 900,
  '{"messages":[{"role":"assistant","content":"","tool_calls":[{"id":"call_1","function":{"index":0,"name":"read","arguments":{}}}]},{"role":"tool","content":"hi","tool_name":"read","tool_call_id":"call_1"},{"role":"assistant","content":"It says hi."}],"selection":{},"servers":["box"]}');
INSERT INTO questions VALUES ('abcd1234', '799c55d702efedb7750db18b36386fc3dbda4546e31c4d01', 900,
  '{"reference":"abcd1234","record":{"messages":[{"role":"assistant","content":"","tool_calls":[{"id":"call_1","function":{"index":0,"name":"erase","arguments":{}}}]}],"selection":{},"servers":["box"]},"calls":[{"id":"call_1","name":"erase","arguments":{},"step":"ask","server":"box","tool":"erase","decision":"","result":{"text":"","images":[],"failed":false}}]}');
INSERT INTO runs VALUES ('abcd1234', 0, '{"text":"erased","images":[],"failed":false}');
