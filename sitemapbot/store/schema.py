"""The store's format. Migration N takes a store from version N-1 to N; a released one never changes."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE sitemapbot_format (version INTEGER NOT NULL)",
        "INSERT INTO sitemapbot_format VALUES (0)",
        """CREATE TABLE runs (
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
        )""",
        "CREATE TABLE urls (id INTEGER PRIMARY KEY, address TEXT NOT NULL UNIQUE)",
        # Shared by digest, so that an unchanged page's blocks are stored once.
        "CREATE TABLE contents (digest BIGINT PRIMARY KEY, blocks BYTEA NOT NULL)",
        # The latest observation of each URL. Lists of URLs are packed ids.
        """CREATE TABLE pages (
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
        )""",
        # Failures since the latest observation, which they leave as it is.
        """CREATE TABLE faults (
            url_id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL,
            since INTEGER NOT NULL,            -- runs.published_before at the first of them
            status INTEGER NOT NULL,
            reason TEXT NOT NULL,
            detail TEXT NOT NULL
        )""",
        # Each page as it was last published.
        """CREATE TABLE records (
            url_id INTEGER PRIMARY KEY,
            content_reader BIGINT NOT NULL,
            content BIGINT NOT NULL,
            template BIGINT NOT NULL,
            declared TEXT,
            lastmod TEXT,
            lastmod_source TEXT NOT NULL,
            part INTEGER
        )""",
        # The parts of the sitemap as it was last published.
        """CREATE TABLE parts (
            number INTEGER PRIMARY KEY, urls_per_file INTEGER NOT NULL, digest BIGINT NOT NULL, lastmod TEXT
        )""",
        """CREATE TABLE markup_faults (
            run INTEGER NOT NULL, url_id INTEGER NOT NULL, extension TEXT NOT NULL, fault TEXT NOT NULL
        )""",
        "CREATE TABLE unsent (address TEXT PRIMARY KEY, run INTEGER NOT NULL)",  # to IndexNow
        """CREATE TABLE verdicts (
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
        ) WITHOUT ROWID""",
    ),
    (
        "ALTER TABLE pages ADD COLUMN gist BIGINT",
        "ALTER TABLE pages ADD COLUMN form BIGINT",
        "ALTER TABLE pages ADD COLUMN phrases BYTEA NOT NULL DEFAULT ''",
        "ALTER TABLE pages ADD COLUMN actions BYTEA NOT NULL DEFAULT ''",
        """CREATE TABLE families (
            run INTEGER NOT NULL,
            family TEXT NOT NULL,
            kind TEXT NOT NULL,
            urls INTEGER NOT NULL,
            not_fetched INTEGER NOT NULL,
            samples TEXT NOT NULL              -- JSON: addresses
        )""",
        "ALTER TABLE contents ADD COLUMN details BYTEA",
        "ALTER TABLE pages ADD COLUMN served TEXT",
        "ALTER TABLE pages ADD COLUMN watched_until INTEGER",  # the last run that fetches it out of its turn
        "ALTER TABLE pages ADD COLUMN unlinked_since INTEGER",  # the first run that kept it with no link to it
        "ALTER TABLE pages ADD COLUMN excerpts TEXT",  # JSON: of blocks that the published version lacks
        "ALTER TABLE faults ADD COLUMN answer TEXT",  # JSON: one with a healthy status, which is in doubt
        "ALTER TABLE records ADD COLUMN since TEXT",  # when a crawl first saw this version
        "ALTER TABLE records ADD COLUMN validators TEXT",
        # Each page's last edit, and the version before it.
        """CREATE TABLE edits (
            url_id INTEGER PRIMARY KEY,
            content BIGINT NOT NULL,
            validators TEXT,
            stale_runs INTEGER NOT NULL,       -- in a row, that were served that version again
            excerpt TEXT NOT NULL
        )""",
        """CREATE TABLE noise (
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
        )""",
        # The last robots.txt that could be read, as a JSON string.
        "CREATE TABLE robots (origin TEXT PRIMARY KEY, rules TEXT NOT NULL, fetched TEXT NOT NULL)",
        "ALTER TABLE runs ADD COLUMN forced INTEGER NOT NULL DEFAULT 0",
        # Each source's modified date for a page.
        """CREATE TABLE evidence (
            url_id INTEGER NOT NULL,
            source TEXT NOT NULL,              -- as `lastmod_from` names it
            label TEXT NOT NULL,
            date TEXT NOT NULL,
            standing TEXT NOT NULL,            -- empty until it has been weighed
            credible INTEGER NOT NULL DEFAULT 1,
            PRIMARY KEY (url_id, label)
        ) WITHOUT ROWID""",
        """INSERT INTO evidence (url_id, source, label, date, standing)
           SELECT url_id, CASE declared_by WHEN 'Last-Modified' THEN 'header' ELSE 'page' END, declared_by, declared, ''
           FROM pages WHERE declared IS NOT NULL""",
        """CREATE TABLE date_links (
            url_id INTEGER NOT NULL,
            target INTEGER NOT NULL,           -- a feed, or a list in WordPress's API
            post INTEGER NOT NULL,             -- the page's id in that list; 0 for a feed
            PRIMARY KEY (url_id, target, post)
        ) WITHOUT ROWID""",
    ),
    (
        # One row each time a crawl is started, where `runs` has one for a crawl however often it is resumed.
        """CREATE TABLE run_log (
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
        )""",
        # What each published run did to the sitemap.
        """CREATE TABLE changes (
            url_id INTEGER NOT NULL,
            run INTEGER NOT NULL,
            kind TEXT NOT NULL,
            reason TEXT,                       -- the verdict of a page that was removed, if it has one
            detail TEXT NOT NULL,
            PRIMARY KEY (url_id, run)
        ) WITHOUT ROWID""",
        """INSERT INTO run_log (id, started, ended, url, include, outcome, run, published_before, details)
           SELECT id, started, started, public_origin || '/', '', outcome, id, published_before, summary
           FROM runs WHERE outcome IS NOT NULL""",
        # Earlier formats hold the verdicts of the last two published runs, so history begins with those.
        """INSERT INTO changes
           SELECT u.id, r.new,
                  CASE WHEN n.url_id IS NULL OR n.reason IS NOT NULL THEN 'removed'
                       WHEN o.url_id IS NULL OR o.reason IS NOT NULL THEN 'added' ELSE 'changed' END,
                  n.reason,
                  CASE WHEN n.url_id IS NULL THEN 'no link led to it' WHEN n.reason IS NOT NULL THEN n.detail
                       WHEN o.url_id IS NULL THEN 'newly found' WHEN o.reason IS NOT NULL THEN 'was ' || o.reason
                       ELSE 'lastmod ' || n.lastmod || ', from ' || n.lastmod_source END
           FROM (SELECT MIN(id) AS old, MAX(id) AS new FROM (
                    SELECT id FROM runs WHERE outcome = 'published' ORDER BY id DESC LIMIT 2) last_two) r
           CROSS JOIN urls u
           LEFT JOIN verdicts o ON o.run = r.old AND o.url_id = u.id
           LEFT JOIN verdicts n ON n.run = r.new AND n.url_id = u.id
           WHERE (o.url_id IS NOT NULL AND o.reason IS NULL) <> (n.url_id IS NOT NULL AND n.reason IS NULL)
              OR (n.reason IS NULL AND n.lastmod <> COALESCE(o.lastmod, ''))""",
        """UPDATE run_log SET added = (SELECT COUNT(*) FROM changes WHERE kind = 'added'),
                              changed = (SELECT COUNT(*) FROM changes WHERE kind = 'changed'),
                              removed = (SELECT COUNT(*) FROM changes WHERE kind = 'removed')
           WHERE published_before > 0 AND id = (SELECT MAX(id) FROM runs WHERE outcome = 'published')""",
        "ALTER TABLE pages ADD COLUMN assets BYTEA",  # packed ids, under check_assets
        "ALTER TABLE parts ADD COLUMN section TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE parts ADD COLUMN folder TEXT NOT NULL DEFAULT ''",  # of a section that `auto` chose
    ),
    (
        "ALTER TABLE pages ADD COLUMN acting_links BYTEA",  # packed ids
        "ALTER TABLE pages ADD COLUMN shape BIGINT",
        "ALTER TABLE pages ADD COLUMN misaddressed TEXT",
        "ALTER TABLE pages ADD COLUMN size INTEGER NOT NULL DEFAULT 0",
        # `details` now holds all of a page's blocks, and `blocks` only templates. Each page is read again in the next
        # run, and keeps its date. The oldest SQLite that is supported cannot drop the columns that fall out of use.
        "UPDATE contents SET details = NULL",
        "UPDATE faults SET answer = NULL",
        """CREATE TABLE seeds (
            address TEXT PRIMARY KEY,
            own INTEGER NOT NULL,              -- whether the site's own sitemap has ever named it
            named INTEGER NOT NULL,            -- whether the sitemaps that were last read did
            lastmod TEXT NOT NULL              -- as the site's own then gave it, or empty
        ) WITHOUT ROWID""",
        # The last sitemap of an earlier format. If it was one file, it has no mark, and may still be served.
        "CREATE TABLE unmarked (address TEXT PRIMARY KEY, day TEXT NOT NULL) WITHOUT ROWID",
        """INSERT INTO unmarked SELECT u.address, SUBSTR(COALESCE(v.lastmod, ''), 1, 10)
           FROM verdicts v JOIN urls u ON u.id = v.url_id
           WHERE v.reason IS NULL AND v.run = (SELECT MAX(id) FROM runs WHERE outcome = 'published') LIMIT 50000""",
        "ALTER TABLE verdicts ADD COLUMN digest TEXT",  # as the sitemap carries it
        "ALTER TABLE records ADD COLUMN digest TEXT",
        "ALTER TABLE records ADD COLUMN digested BIGINT",  # the content that it was last held against
        # The last sitemap, during a run that has no earlier one in the store.
        "CREATE TABLE previous (address TEXT PRIMARY KEY, lastmod TEXT, digest TEXT NOT NULL) WITHOUT ROWID",
        # The dates in what from_sitemap names.
        "CREATE TABLE named_dates (address TEXT PRIMARY KEY, label TEXT NOT NULL, date TEXT NOT NULL) WITHOUT ROWID",
        "ALTER TABLE pages ADD COLUMN amendment TEXT",  # JSON: what the user's code did to its item
        "CREATE INDEX amended ON pages (url_id) WHERE amendment IS NOT NULL",
        # Of a listed page that the user's code has dropped or dated, the date that the crawl gave it.
        "ALTER TABLE verdicts ADD COLUMN own_lastmod TEXT",
        "ALTER TABLE verdicts ADD COLUMN own_source TEXT",
        "ALTER TABLE verdicts ADD COLUMN listed_for INTEGER",  # of a URL that the user's code names, its page
    ),
)
