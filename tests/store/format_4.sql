BEGIN TRANSACTION;
CREATE TABLE changes (
            url_id INTEGER NOT NULL,
            run INTEGER NOT NULL,
            kind TEXT NOT NULL,
            reason TEXT,                       -- the verdict of a page that was removed, if it has one
            detail TEXT NOT NULL,
            PRIMARY KEY (url_id, run)
        ) WITHOUT ROWID;
INSERT INTO "changes" VALUES(3,2,'changed',NULL,'lastmod 2022-05-06T10:00:00+00:00, from Last-Modified');
CREATE TABLE contents (digest BIGINT PRIMARY KEY, blocks BYTEA NOT NULL, details BYTEA);
INSERT INTO "contents" VALUES(3412003538213243865,X'',X'2B923A9FF771E61A33647C72F6C4EBEF1938764CBC9FBF2CFAF7FE69F9E1DF5F6D98C7DEE4BC6FFB0B64BC77E2997264CCC4C0C05044A4791A40B52C6818C84501AC501E239046C6CC403E320699436D0000');
INSERT INTO "contents" VALUES(-5059329119747385535,X'',X'639D24C09E1FFEFDD58679EC4D4C0C0C0CAC503E33880DC420C002A1504800');
INSERT INTO "contents" VALUES(-2907748947102451365,X'',X'CB8DBA5FFF71E61A33E3091949F9E1DF5F6D98C7DEE4BC6FFB8BBD13CF9433313030E4A2C96B00C558801804582114032390660662983854182B0500');
INSERT INTO "contents" VALUES(5596363283005587665,X'',X'0BB5176ACA0FFFFE6AC33CF6262606068650285F03C866056210608150282400');
INSERT INTO "contents" VALUES(-2721964255587120371,X'',X'');
INSERT INTO "contents" VALUES(-2190808173052004369,X'6F57F7EA',X'');
INSERT INTO "contents" VALUES(-8696594931385128226,X'',X'5BCAB42E383FFCFBAB0DF3D89B981818189642F9CC40362B1083000B84422101');
CREATE TABLE date_links (
            url_id INTEGER NOT NULL,
            target INTEGER NOT NULL,           -- a feed, or a list in WordPress's API
            post INTEGER NOT NULL,             -- the page's id in that list; 0 for a feed
            PRIMARY KEY (url_id, target, post)
        ) WITHOUT ROWID;
CREATE TABLE edits (
            url_id INTEGER PRIMARY KEY,
            content BIGINT NOT NULL,
            validators TEXT,
            stale_runs INTEGER NOT NULL,       -- in a row, that were served that version again
            excerpt TEXT NOT NULL
        );
INSERT INTO "edits" VALUES(3,-5059329119747385535,NULL,0,'New');
CREATE TABLE evidence (
            url_id INTEGER NOT NULL,
            source TEXT NOT NULL,              -- as `lastmod_from` names it
            label TEXT NOT NULL,
            date TEXT NOT NULL,
            standing TEXT NOT NULL,            -- empty until it has been weighed
            credible INTEGER NOT NULL DEFAULT 1,
            PRIMARY KEY (url_id, label)
        ) WITHOUT ROWID;
INSERT INTO "evidence" VALUES(1,'header','Last-Modified','2021-03-04T10:00:00+00:00','won',1);
INSERT INTO "evidence" VALUES(3,'header','Last-Modified','2022-05-06T10:00:00+00:00','won',1);
CREATE TABLE families (
            run INTEGER NOT NULL,
            family TEXT NOT NULL,
            kind TEXT NOT NULL,
            urls INTEGER NOT NULL,
            not_fetched INTEGER NOT NULL,
            samples TEXT NOT NULL              -- JSON: addresses
        );
CREATE TABLE faults (
            url_id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL,
            since INTEGER NOT NULL,            -- runs.published_before at the first of them
            status INTEGER NOT NULL,
            reason TEXT NOT NULL,
            detail TEXT NOT NULL
        , answer TEXT);
INSERT INTO "faults" VALUES(2,2,1,500,'server_error','HTTP 500',NULL);
CREATE TABLE markup_faults (
            run INTEGER NOT NULL, url_id INTEGER NOT NULL, extension TEXT NOT NULL, fault TEXT NOT NULL
        );
CREATE TABLE named_dates (address TEXT PRIMARY KEY, label TEXT NOT NULL, date TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE noise (
            place BIGINT NOT NULL,
            wording BIGINT NOT NULL,
            sign TEXT NOT NULL,
            name TEXT NOT NULL,
            example TEXT NOT NULL,
            pages INTEGER NOT NULL,
            whole INTEGER NOT NULL,
            size INTEGER NOT NULL,
            runs INTEGER NOT NULL,             -- that have learnt it
            run INTEGER NOT NULL,              -- the last of those
            PRIMARY KEY (place, wording)
        );
CREATE TABLE pages (
            url_id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL,              -- the last one that fetched or revalidated it
            observed TEXT NOT NULL,            -- when its body was last read
            facts_reader BIGINT NOT NULL,
            content_reader BIGINT NOT NULL,
            content BIGINT NOT NULL,           -- contents.digest
            status INTEGER NOT NULL,
            reason TEXT,
            detail TEXT NOT NULL,
            target INTEGER,
            marks INTEGER NOT NULL,
            fingerprint BIGINT,
            wording BIGINT,
            substance BIGINT,
            declared TEXT,
            declared_by TEXT NOT NULL,
            etag TEXT,
            last_modified TEXT,
            title TEXT NOT NULL,
            extras TEXT,                       -- JSON, for the extensions that were on
            alternates BYTEA NOT NULL,
            links BYTEA NOT NULL,
            nofollow_links BYTEA NOT NULL
        , gist BIGINT, form BIGINT, phrases BYTEA NOT NULL DEFAULT '', actions BYTEA NOT NULL DEFAULT '', served TEXT, watched_until INTEGER, unlinked_since INTEGER, excerpts TEXT, assets BYTEA, acting_links BYTEA, shape BIGINT, misaddressed TEXT, size INTEGER NOT NULL DEFAULT 0, amendment TEXT);
INSERT INTO "pages" VALUES(1,2,'2026-12-31T12:07:23+00:00',4609114513072196515,-5395360222177023537,3412003538213243865,200,NULL,'',NULL,196608,2378648644896572188,NULL,NULL,'2021-03-04T10:00:00+00:00','Last-Modified','"1"','Thu, 04 Mar 2021 10:00:00 GMT','Title',NULL,X'',X'03000000020000000400000005000000',X'',NULL,NULL,'','',NULL,NULL,NULL,NULL,X'',X'',-6903133210946739907,NULL,60,NULL);
INSERT INTO "pages" VALUES(2,1,'2026-12-31T12:07:23+00:00',4609114513072196515,-5395360222177023537,-2907748947102451365,200,NULL,'',NULL,196608,-2047407866091186854,NULL,NULL,NULL,'',NULL,NULL,'Title',NULL,X'',X'06000000',X'',NULL,NULL,'','',NULL,NULL,NULL,NULL,X'',X'',-8876110087180554760,NULL,45,NULL);
INSERT INTO "pages" VALUES(3,2,'2026-12-31T12:07:23+00:00',4609114513072196515,-5395360222177023537,-8696594931385128226,200,NULL,'',NULL,196608,953087740503883473,NULL,NULL,'2022-05-06T10:00:00+00:00','Last-Modified',NULL,'Fri, 06 May 2022 10:00:00 GMT','Title',NULL,X'',X'',X'',NULL,NULL,'','',NULL,NULL,NULL,'{"1403912869": ["p", "New"]}',X'',X'',-1720642799137162977,NULL,3,NULL);
INSERT INTO "pages" VALUES(4,2,'2026-12-31T12:07:23+00:00',4609114513072196515,-5395360222177023537,-2721964255587120371,404,'not_found','HTTP 404',NULL,0,NULL,NULL,NULL,NULL,'',NULL,NULL,'',NULL,X'',X'',X'',NULL,NULL,'','',NULL,NULL,NULL,NULL,X'',X'',NULL,NULL,0,NULL);
INSERT INTO "pages" VALUES(6,2,'2026-12-31T12:07:23+00:00',4609114513072196515,-5395360222177023537,5596363283005587665,200,NULL,'',NULL,196608,-1058966674366661815,NULL,NULL,NULL,'',NULL,NULL,'Title',NULL,X'',X'',X'',NULL,NULL,'','',NULL,NULL,NULL,NULL,X'',X'',2302754571089815273,NULL,40,NULL);
CREATE TABLE parts (
            number INTEGER PRIMARY KEY, urls_per_file INTEGER NOT NULL, digest BIGINT NOT NULL, lastmod TEXT
        , section TEXT NOT NULL DEFAULT '', folder TEXT NOT NULL DEFAULT '');
CREATE TABLE previous (address TEXT PRIMARY KEY, lastmod TEXT, digest TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE records (
            url_id INTEGER PRIMARY KEY,
            content_reader BIGINT NOT NULL,
            content BIGINT NOT NULL,
            template BIGINT NOT NULL,
            declared TEXT,
            lastmod TEXT,
            lastmod_source TEXT NOT NULL,
            part INTEGER
        , since TEXT, validators TEXT, digest TEXT, digested BIGINT);
INSERT INTO "records" VALUES(1,-5395360222177023537,3412003538213243865,-2190808173052004369,'2021-03-04T10:00:00+00:00','2021-03-04T10:00:00+00:00','Last-Modified',NULL,'2026-12-31T12:07:23+00:00','"1"Thu, 04 Mar 2021 10:00:00 GMT','3anPAAAAAAAAxnHhAAAAdhGVdhGV',3412003538213243865);
INSERT INTO "records" VALUES(2,-5395360222177023537,-2907748947102451365,-2190808173052004369,NULL,NULL,'',NULL,'2026-12-31T12:07:23+00:00',NULL,'3anPAAAAAAAA1rHcAAAAFSokFSok',-2907748947102451365);
INSERT INTO "records" VALUES(3,-5395360222177023537,-8696594931385128226,-2190808173052004369,'2022-05-06T10:00:00+00:00','2022-05-06T10:00:00+00:00','Last-Modified',NULL,'2026-12-31T12:07:23+00:00','Fri, 06 May 2022 10:00:00 GMT','3anPAAAAAAAApVoUAAAAAAAAAAAA',-8696594931385128226);
INSERT INTO "records" VALUES(6,-5395360222177023537,5596363283005587665,-2190808173052004369,NULL,NULL,'',NULL,'2026-12-31T12:07:23+00:00',NULL,'3anPAAAAAAAACZbEAAAAAAAAAAAA',5596363283005587665);
CREATE TABLE robots (origin TEXT PRIMARY KEY, rules TEXT NOT NULL, fetched TEXT NOT NULL);
CREATE TABLE run_log (
            id INTEGER PRIMARY KEY,
            started TEXT NOT NULL,
            ended TEXT,
            url TEXT NOT NULL,
            include TEXT NOT NULL,
            outcome TEXT NOT NULL,
            run INTEGER,                       -- runs.id, if it got to the end of its links
            published_before INTEGER,
            added INTEGER,                     -- NULL if it published nothing, or had nothing to compare with
            changed INTEGER,
            removed INTEGER,
            details TEXT NOT NULL              -- JSON: counts and problems
        );
INSERT INTO "run_log" VALUES(1,'2026-12-31T12:07:23+00:00','2026-12-31T12:07:23+00:00','https://example.com/','','published',1,0,NULL,NULL,NULL,'{"listed": 4, "problems": []}');
INSERT INTO "run_log" VALUES(2,'2026-12-31T12:07:23+00:00','2026-12-31T12:07:23+00:00','https://example.com/','','published',2,1,0,1,0,'{"listed": 4, "problems": [{"code": "kept_failing", "level": "warning", "message": "Kept 1 page although the request failed this time (server_error), e.g. https://example.com/down", "url": "https://example.com/down", "plain": "Kept 1 page although the request failed this time (a server error), e.g. https://example.com/down"}]}');
CREATE TABLE runs (
            id INTEGER PRIMARY KEY,
            started TEXT NOT NULL,
            published_before INTEGER NOT NULL, -- how many earlier runs published
            signature BIGINT NOT NULL,         -- of the options that decide what is crawled
            origin TEXT NOT NULL,
            public_origin TEXT NOT NULL,
            rules TEXT,                        -- JSON: the options that shape a verdict, and robots.txt
            outcome TEXT,                      -- NULL until the run has ended
            limited INTEGER,                   -- whether max_pages or max_depth cut it short
            template BIGINT,                   -- contents.digest
            summary TEXT                       -- JSON
        , forced INTEGER NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'2026-12-31T12:07:23+00:00',0,-2706275347530875500,'https://example.com','https://example.com','{"options": {"max_depth": null, "include": [], "exclude": [], "unlisted": [], "keep": [], "drop_params": [], "keep_params": [], "lastmod": "date", "lastmod_from": ["page", "feed", "api", "sitemap", "header", "changes"]}, "checked": ["canonicals", "origins", "cut_traps"], "robots": "", "read_sitemaps": false, "checked_assets": false, "folder": null}','published',0,-2190808173052004369,'{"listed": 4, "left_out": {"not_found": 1, "offsite": 1}, "examples": {"not_found": "https://example.com/gone", "offsite": "https://other.example/"}, "stop": "finished", "traps": {}, "warnings": [], "robots_line": "Sitemap: https://example.com/sitemap.xml", "existing_sitemap": null, "dated": 1, "files": ["/tmp/tmpxh31cu1l/sitemap.xml"], "submitted": 0, "problems": [], "learnt": [], "views_removed": 0, "requests_made": 5, "requests_saved": 0, "dated_from": {"Last-Modified": 1}, "added": 0, "changed": 0, "removed": 0, "broken_links": 1, "broken_examples": ["https://example.com/gone on /"]}',0);
INSERT INTO "runs" VALUES(2,'2026-12-31T12:07:23+00:00',1,-2706275347530875500,'https://example.com','https://example.com','{"options": {"max_depth": null, "include": [], "exclude": [], "unlisted": [], "keep": [], "drop_params": [], "keep_params": [], "lastmod": "date", "lastmod_from": ["page", "feed", "api", "sitemap", "header", "changes"]}, "checked": ["canonicals", "origins", "cut_traps"], "robots": "", "read_sitemaps": false, "checked_assets": false, "folder": null}','published',0,-2190808173052004369,'{"listed": 4, "left_out": {"not_found": 1, "offsite": 1}, "examples": {"not_found": "https://example.com/gone", "offsite": "https://other.example/"}, "stop": "finished", "traps": {}, "warnings": ["Kept 1 page although the request failed this time (server_error), e.g. https://example.com/down"], "robots_line": "Sitemap: https://example.com/sitemap.xml", "existing_sitemap": null, "dated": 2, "files": ["/tmp/tmpxh31cu1l/sitemap.xml"], "submitted": 0, "problems": [{"code": "kept_failing", "level": "warning", "message": "Kept 1 page although the request failed this time (server_error), e.g. https://example.com/down", "url": "https://example.com/down", "plain": "Kept 1 page although the request failed this time (a server error), e.g. https://example.com/down"}], "learnt": [], "views_removed": 0, "requests_made": 5, "requests_saved": 0, "dated_from": {"Last-Modified": 2}, "added": 0, "changed": 1, "removed": 0, "broken_links": 1, "broken_examples": ["https://example.com/gone on /"]}',0);
CREATE TABLE seeds (
            address TEXT PRIMARY KEY,
            own INTEGER NOT NULL,              -- whether the site's own sitemap has ever named it
            named INTEGER NOT NULL,            -- whether the sitemaps that were last read did
            lastmod TEXT NOT NULL              -- as the site's own then gave it, or empty
        ) WITHOUT ROWID;
CREATE TABLE sitemapbot_format (version INTEGER NOT NULL);
INSERT INTO "sitemapbot_format" VALUES(4);
CREATE TABLE unmarked (address TEXT PRIMARY KEY, day TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE unsent (address TEXT PRIMARY KEY, run INTEGER NOT NULL);
CREATE TABLE urls (id INTEGER PRIMARY KEY, address TEXT NOT NULL UNIQUE);
INSERT INTO "urls" VALUES(1,'/');
INSERT INTO "urls" VALUES(2,'/down');
INSERT INTO "urls" VALUES(3,'/edited');
INSERT INTO "urls" VALUES(4,'/gone');
INSERT INTO "urls" VALUES(5,'https://other.example/');
INSERT INTO "urls" VALUES(6,'/leaf');
CREATE TABLE verdicts (
            run INTEGER NOT NULL,
            url_id INTEGER NOT NULL,
            position INTEGER NOT NULL,         -- in the walk
            depth INTEGER NOT NULL,
            parent INTEGER,                    -- the page or redirect that first led to it
            reason TEXT,                       -- NULL when listed
            detail TEXT NOT NULL,
            related INTEGER,                   -- its redirect's target, its canonical or its original
            fault TEXT,                        -- set when it failed, and is judged as it was before
            from_sitemap INTEGER NOT NULL,     -- whether only an existing sitemap led to it
            lastmod TEXT,
            lastmod_source TEXT,
            part INTEGER, digest TEXT, own_lastmod TEXT, own_source TEXT, listed_for INTEGER,
            PRIMARY KEY (run, url_id)
        ) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES(1,1,1,0,NULL,NULL,'',NULL,NULL,0,'2021-03-04T10:00:00+00:00','Last-Modified',NULL,'3anPAAAAAAAAxnHhAAAAdhGVdhGV',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,2,2,1,1,NULL,'',NULL,NULL,0,NULL,'',NULL,'3anPAAAAAAAA1rHcAAAAFSokFSok',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,3,3,1,1,NULL,'',NULL,NULL,0,NULL,'',NULL,'3anPAAAAAAAAB+l0AAAAAAAAAAAA',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,4,4,1,1,'not_found','HTTP 404',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,5,1,1,1,'offsite','',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,6,5,2,2,NULL,'',NULL,NULL,0,NULL,'',NULL,'3anPAAAAAAAACZbEAAAAAAAAAAAA',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,1,1,0,NULL,NULL,'',NULL,NULL,0,'2021-03-04T10:00:00+00:00','Last-Modified',NULL,'3anPAAAAAAAAxnHhAAAAdhGVdhGV',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,2,2,1,1,NULL,'',NULL,'server_error',0,NULL,'',NULL,'3anPAAAAAAAA1rHcAAAAFSokFSok',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,3,3,1,1,NULL,'',NULL,NULL,0,'2022-05-06T10:00:00+00:00','Last-Modified',NULL,'3anPAAAAAAAApVoUAAAAAAAAAAAA',NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,4,4,1,1,'not_found','HTTP 404',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,5,1,1,1,'offsite','',NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,6,5,2,2,NULL,'',NULL,NULL,0,NULL,'',NULL,'3anPAAAAAAAACZbEAAAAAAAAAAAA',NULL,NULL,NULL);
CREATE INDEX amended ON pages (url_id) WHERE amendment IS NOT NULL;
COMMIT;
