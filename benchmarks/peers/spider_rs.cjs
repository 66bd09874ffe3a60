// This binding has no setting for concurrency. It derives a limit from the cores, 30 on a small machine, and its
// variable SEMAPHORE_MULTIPLIER takes only whole numbers. So it keeps its default, and is compared by CPU time.
const { Website } = require("@spider-rs/spider-rs");

const website = new Website(process.argv[2]).withRespectRobotsTxt(true).build();
website.crawl().then(() => console.log(String(website.getLinks().length)));
