BEGIN TRANSACTION;
CREATE TABLE contents (digest BIGINT PRIMARY KEY, blocks BYTEA NOT NULL);
INSERT INTO "contents" VALUES(3959031385425434540,X'721ACF6EF199AC36F199AC36F199AC36F199AC36C99B91D7EF0008B891DF6FA65BFBBF96');
INSERT INTO "contents" VALUES(1330076528599079162,X'6D5ADF7FF199AC3633906862');
INSERT INTO "contents" VALUES(1650888467550530882,X'553F1282');
INSERT INTO "contents" VALUES(-2721964255587120371,X'');
INSERT INTO "contents" VALUES(7792577934954529811,X'A502AE53');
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
        );
INSERT INTO "faults" VALUES(2,2,1,500,'server_error','HTTP 500');
CREATE TABLE markup_faults (
            run INTEGER NOT NULL, url_id INTEGER NOT NULL, extension TEXT NOT NULL, fault TEXT NOT NULL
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
        , gist BIGINT, form BIGINT, phrases BYTEA NOT NULL DEFAULT '', actions BYTEA NOT NULL DEFAULT '');
INSERT INTO "pages" VALUES(1,2,'2026-12-26T10:24:35+00:00',-5716384386244257259,-1927506979591344762,3959031385425434540,200,NULL,'',NULL,0,-6693454248278448731,6871004033655445513,-3129652809369788162,'2021-03-04T10:00:00+00:00','Last-Modified','"1"','Thu, 04 Mar 2021 10:00:00 GMT','Title',NULL,X'',X'03000000020000000400000005000000',X'',7170057973790110077,NULL,X'721ACF6E28000000',X'');
INSERT INTO "pages" VALUES(2,1,'2026-12-26T10:24:35+00:00',-5716384386244257259,-1927506979591344762,1330076528599079162,200,NULL,'',NULL,16384,5073815570264766480,-3084961058384067076,-3387331389085891206,NULL,'',NULL,NULL,'Title',NULL,X'',X'06000000',X'',1495100143349247558,NULL,X'6D5ADF7F28000000',X'');
INSERT INTO "pages" VALUES(3,2,'2026-12-26T10:24:35+00:00',-5716384386244257259,-1927506979591344762,7792577934954529811,200,NULL,'',NULL,16384,7210041969352071805,2889859734161810899,1086489709829149158,'2022-05-06T10:00:00+00:00','Last-Modified',NULL,'Fri, 06 May 2022 10:00:00 GMT','Title',NULL,X'',X'',X'',974735816506160575,NULL,X'A502AE5303000000',X'');
INSERT INTO "pages" VALUES(4,2,'2026-12-26T10:24:35+00:00',-5716384386244257259,-1927506979591344762,-2721964255587120371,404,'not_found','HTTP 404',NULL,0,NULL,NULL,NULL,NULL,'',NULL,NULL,'',NULL,X'',X'',X'',NULL,NULL,X'',X'');
INSERT INTO "pages" VALUES(6,2,'2026-12-26T10:24:35+00:00',-5716384386244257259,-1927506979591344762,1650888467550530882,200,NULL,'',NULL,16384,1222012505711825639,-410433792579367351,-2845740423546005679,NULL,'',NULL,NULL,'Title',NULL,X'',X'',X'',3074418997538476168,NULL,X'553F128228000000',X'');
CREATE TABLE parts (
            number INTEGER PRIMARY KEY, urls_per_file INTEGER NOT NULL, digest BIGINT NOT NULL, lastmod TEXT
        );
CREATE TABLE records (
            url_id INTEGER PRIMARY KEY,
            content_reader BIGINT NOT NULL,
            content BIGINT NOT NULL,
            template BIGINT NOT NULL,
            declared TEXT,
            lastmod TEXT,
            lastmod_source TEXT NOT NULL,
            part INTEGER
        );
INSERT INTO "records" VALUES(1,-1927506979591344762,3959031385425434540,-2721964255587120371,'2021-03-04T10:00:00+00:00','2021-03-04T10:00:00+00:00','Last-Modified',NULL);
INSERT INTO "records" VALUES(2,-1927506979591344762,1330076528599079162,-2721964255587120371,NULL,NULL,'',NULL);
INSERT INTO "records" VALUES(3,-1927506979591344762,7792577934954529811,-2721964255587120371,'2022-05-06T10:00:00+00:00','2022-05-06T10:00:00+00:00','Last-Modified',NULL);
INSERT INTO "records" VALUES(6,-1927506979591344762,1650888467550530882,-2721964255587120371,NULL,NULL,'',NULL);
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
        );
INSERT INTO "runs" VALUES(1,'2026-12-26T10:24:35+00:00',0,-8455464239588083749,'https://example.com','https://example.com','{"options": {"include": [], "exclude": [], "unlisted": [], "drop_params": [], "keep_params": [], "lastmod": "date"}, "robots": "", "read_sitemaps": false}','published',0,-2721964255587120371,'{"listed": 4, "left_out": {"not_found": 1, "offsite": 1}, "examples": {"not_found": "https://example.com/gone", "offsite": "https://other.example/"}, "stop": "finished", "traps": {}, "warnings": [], "robots_line": "Sitemap: https://example.com/sitemap.xml", "existing_sitemap": null, "dated": 1, "files": ["/tmp/tmpdzl8z7iz/sitemap.xml"], "submitted": 0, "problems": [], "learnt": [], "views_removed": 0}');
INSERT INTO "runs" VALUES(2,'2026-12-26T10:24:35+00:00',1,-8455464239588083749,'https://example.com','https://example.com','{"options": {"include": [], "exclude": [], "unlisted": [], "drop_params": [], "keep_params": [], "lastmod": "date"}, "robots": "", "read_sitemaps": false}','published',0,-2721964255587120371,'{"listed": 4, "left_out": {"not_found": 1, "offsite": 1}, "examples": {"not_found": "https://example.com/gone", "offsite": "https://other.example/"}, "stop": "finished", "traps": {}, "warnings": ["Kept 1 page although the request failed this time (server_error), e.g. https://example.com/down"], "robots_line": "Sitemap: https://example.com/sitemap.xml", "existing_sitemap": null, "dated": 2, "files": ["/tmp/tmpdzl8z7iz/sitemap.xml"], "submitted": 0, "problems": [{"code": "kept_failing", "level": "warning", "message": "Kept 1 page although the request failed this time (server_error), e.g. https://example.com/down", "url": "https://example.com/down"}], "learnt": [], "views_removed": 0}');
CREATE TABLE sitemapbot_format (version INTEGER NOT NULL);
INSERT INTO "sitemapbot_format" VALUES(2);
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
            part INTEGER,
            PRIMARY KEY (run, url_id)
        ) WITHOUT ROWID;
INSERT INTO "verdicts" VALUES(1,1,1,0,NULL,NULL,'',NULL,NULL,0,'2021-03-04T10:00:00+00:00','Last-Modified',NULL);
INSERT INTO "verdicts" VALUES(1,2,2,1,1,NULL,'',NULL,NULL,0,NULL,'',NULL);
INSERT INTO "verdicts" VALUES(1,3,3,1,1,NULL,'',NULL,NULL,0,NULL,'',NULL);
INSERT INTO "verdicts" VALUES(1,4,4,1,1,'not_found','HTTP 404',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,5,1,1,1,'offsite','',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(1,6,5,2,2,NULL,'',NULL,NULL,0,NULL,'',NULL);
INSERT INTO "verdicts" VALUES(2,1,1,0,NULL,NULL,'',NULL,NULL,0,'2021-03-04T10:00:00+00:00','Last-Modified',NULL);
INSERT INTO "verdicts" VALUES(2,2,2,1,1,NULL,'',NULL,'server_error',0,NULL,'',NULL);
INSERT INTO "verdicts" VALUES(2,3,3,1,1,NULL,'',NULL,NULL,0,'2022-05-06T10:00:00+00:00','Last-Modified',NULL);
INSERT INTO "verdicts" VALUES(2,4,4,1,1,'not_found','HTTP 404',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,5,1,1,1,'offsite','',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "verdicts" VALUES(2,6,5,2,2,NULL,'',NULL,NULL,0,NULL,'',NULL);
COMMIT;
